#include "runtime-model/analysis/heap/census.h"

namespace objc_isa {

Census takeCensus(const Heap& heap) {
  struct Tally {
    std::vector<std::pair<uint64_t, uint64_t>> countsAndBytes;
    std::array<uint64_t, 4> byKind{};
    uint64_t bufferBytes = 0;
  };
  std::vector<Padded<Tally>> tallies(mostWorkers());
  heap.forEachBlock([&](size_t worker, std::span<const HeapBlock> blocks) {
    Tally& tally = tallies[worker];
    tally.countsAndBytes.resize(heap.classes().size());
    for (const HeapBlock& block : blocks) {
      ++tally.byKind.at(static_cast<size_t>(block.kind));
      if (block.kind == HeapBlock::Kind::Buffer) tally.bufferBytes += block.size();
      if (!block.isInstance()) continue;
      ++tally.countsAndBytes[block.cls].first;
      tally.countsAndBytes[block.cls].second += block.size();
    }
  });

  Census census;
  for (const HeapClass& cls : heap.classes()) census.classes.push_back({cls});
  for (const Tally& tally : tallies) {
    census.buffers += tally.byKind[static_cast<size_t>(HeapBlock::Kind::Buffer)];
    census.bufferBytes += tally.bufferBytes;
    census.raw += tally.byKind[static_cast<size_t>(HeapBlock::Kind::Raw)];
    census.dead += tally.byKind[static_cast<size_t>(HeapBlock::Kind::Dead)];
    for (size_t cls = 0; cls < tally.countsAndBytes.size(); ++cls) {
      census.classes[cls].count += tally.countsAndBytes[cls].first;
      census.classes[cls].bytes += tally.countsAndBytes[cls].second;
    }
  }
  std::erase_if(census.classes, [](const ClassCount& each) { return each.count == 0; });
  return census;
}

}  // namespace objc_isa
