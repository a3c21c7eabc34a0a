#include "runtime-model/analysis/heap/census.h"

#include <algorithm>

namespace objc_isa {

std::vector<Instance> Heap::instancesWhere(const std::function<bool(const HeapClass&)>& wanted) const {
  std::vector<bool> isWanted;
  for (const HeapClass& cls : finder.classes()) isWanted.push_back(wanted(cls));
  if (std::ranges::none_of(isWanted, std::identity())) return {};
  return finder.list(sweep, [&](const Instance& instance) { return isWanted[instance.cls]; });
}

std::vector<std::string> gapsIn(const Process& process, const Swept& swept) {
  std::vector<std::string> gaps;
  const SourceInfo& info = process.source().info();
  if (swept.bytes == 0) {
    gaps.push_back(fmt::format("no heap was found in this target ({}), so nothing was searched", info.description));
  } else if (info.coverage == Coverage::Fragments || info.lacksSomeHeap) {
    gaps.push_back(fmt::format("this target ({}) may lack parts of the heap", info.description));
  }
  if (swept.unreadable != 0) gaps.push_back(fmt::format("{} bytes of memory could not be read", swept.unreadable));
  return gaps;
}

std::vector<std::string> gapsIn(const Heap& heap) {
  const Process& process = heap.runtime.process();
  std::vector<std::string> gaps = gapsIn(process, heap.sweep.swept());
  if (const auto& fault = heap.finder.fault())
    gaps.push_back("the instances of some classes may be missed: " + process.explain(*fault));
  return gaps;
}

Census takeCensus(const Heap& heap) {
  // Aligned so that two workers never write to one cache line.
  struct alignas(128) Tally {
    std::vector<uint64_t> counts;
    uint64_t raw = 0;
    uint64_t dead = 0;
  };
  const std::vector<HeapClass>& classes = heap.finder.classes();
  std::vector<Tally> tallies(heap.sweep.workers());
  heap.sweep.run([&](size_t worker, size_t index) {
    Tally& tally = tallies[worker];
    tally.counts.resize(classes.size());
    heap.finder.find(heap.sweep.pieces()[index], [&tally, counts = tally.counts.data()](const Instance& instance) {
      if (instance.isRaw && !instance.isDead) ++tally.raw;
      ++(instance.isDead ? tally.dead : counts[instance.cls]);
    });
  });

  Census census;
  for (Tally& tally : tallies) {
    tally.counts.resize(classes.size());
    census.raw += tally.raw;
    census.dead += tally.dead;
  }
  for (size_t cls = 0; cls < classes.size(); ++cls) {
    uint64_t count = 0;
    for (const Tally& tally : tallies) count += tally.counts[cls];
    if (count != 0) census.classes.push_back({classes[cls], count});
  }
  return census;
}

}  // namespace objc_isa
