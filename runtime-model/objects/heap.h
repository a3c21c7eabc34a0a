// What every question about the whole heap starts from: its blocks in use, and the class of each that is an instance.
#pragma once

#include "runtime-model/objects/instance_finder.h"
#include "runtime-model/objects/memory_map.h"
#include "runtime-model/objects/survey.h"

namespace objc_isa {

class Heap {
public:
  explicit Heap(const Runtime& of);

  const MemoryMap& map() const { return runtime.memo<MemoryMap>(); }
  const std::vector<HeapClass>& classes() const { return finder.known().classes; }
  const HeapClass& classOf(const HeapBlock& block) const { return classes()[block.cls]; }

  // Gives each block once, on up to mostWorkers() threads, in ascending runs that come in any order. A run may
  // come in parts, and an empty part ends it.
  void forEachBlock(const std::function<void(size_t worker, std::span<const HeapBlock>)>& visit) const;
  // Ascending. `keep` runs on any thread.
  std::vector<HeapBlock> blocksWhere(const std::function<bool(const HeapBlock&)>& keep) const;
  // The live instances of the classes that `wanted` accepts, ascending. It reads nothing if there is no such class.
  std::vector<HeapBlock> instancesWhere(const std::function<bool(const HeapClass&)>& wanted) const;

  // What is in one block that malloc has in use.
  HeapBlock blockIn(Range block) const;

  // Of the last listing. Absent before the first.
  const std::optional<Survey>& survey() const { return survey_; }
  // The parts of map().heap, ascending, for which the last listing had no zone's records.
  std::vector<Range> unaccounted() const;

  const Runtime& runtime;
  const InstanceFinder finder;

private:
  mutable std::optional<Survey> survey_;
};

// Why a listing may have missed something, one sentence each.
std::vector<std::string> gapsIn(const Heap& heap);
// The likeliest reason why only part of the heap could be read. Absent if all of it could.
std::optional<std::string> whyPartial(const Heap& heap);

}  // namespace objc_isa
