// Tells which words of the heap start an instance. A word qualifies if it starts a malloc quantum and is an isa
// that the runtime could have written for a realized class. A raw isa is just a class pointer, so it must also
// be of a class that uses them, and lie outside other instances and the runtime's own structures.
#pragma once

#include "decoder/values/word_filters.h"
#include "runtime-model/analysis/heap/sweep.h"
#include "runtime-model/objc/class.h"

namespace objc_isa {

struct HeapClass {
  ClassRef ref;
  Address superclass;
  uint32_t size = 0;  // Of an instance. 0 if the class cannot be read.
};

struct Instance {
  Address address;
  uint32_t cls = 0;  // An index into InstanceFinder::classes.
  bool isRaw = false;
  // Its isa says that it is deallocating, or malloc has scribbled on the rest of it.
  bool isDead = false;
};

class InstanceFinder {
public:
  // The most that a search looks back for the start of the instance that holds a word.
  static constexpr uint64_t kLookBack = 16384;

  explicit InstanceFinder(const Runtime& runtime);

  const std::vector<HeapClass>& classes() const { return classes_; }
  // Why some classes are unknown, so that their instances are missed.
  const std::optional<Fault>& fault() const { return fault_; }

  // Calls `found` with the instances of a piece, ascending, a few at a time. Thread-safe.
  void find(const Piece& piece, const std::function<void(std::span<const Instance>)>& found) const;

  // The live instances that `keep` accepts, ascending.
  template <class Keep>
  std::vector<Instance> list(const Sweep& sweep, Keep keep) const {
    return sweep.collect<Instance>([&](const Piece& piece, std::vector<Instance>& kept) {
      find(piece, [&](std::span<const Instance> instances) {
        for (const Instance& instance : instances) {
          if (!instance.isDead && keep(instance)) kept.push_back(instance);
        }
      });
    });
  }

private:
  struct Entry {
    uint64_t key = 0;  // The class's bits of an isa. 0 in an empty entry.
    uint32_t cls = 0;
    uint32_t size : 31 = 0;
    uint32_t allowsRaw : 1 = 0;
  };
  struct Position;

  void add(const Runtime& runtime, const Class& cls, std::vector<Entry>& entries);
  void index(const std::vector<Entry>& entries);
  size_t slotOf(uint64_t key) const { return (key * 0x9e3779b97f4a7c15U) >> hashShift_; }
  const Entry* lookUp(uint64_t key) const;
  bool isClassPointer(Position& position, Address address, Bytes bytes, size_t offset) const;
  template <class Word>
  void findIn(Address start, Bytes bytes, Position& position,
              const std::function<void(std::span<const Instance>)>& found) const;

  IsaLayout isa_;
  unsigned wordSize_;
  std::vector<HeapClass> classes_;
  std::vector<uint64_t> numericQuanta_;  // By class.
  std::optional<Fault> fault_;
  std::vector<Range> runtimeStructures_;  // Ascending.
  std::vector<Entry> table_;
  unsigned hashShift_ = 0;
  uint64_t lookBack_ = 0;
  std::optional<IsaFilter> filter_;
};

}  // namespace objc_isa
