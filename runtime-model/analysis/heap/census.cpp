#include "runtime-model/analysis/heap/census.h"

namespace objc_isa {
namespace {

struct Amount {
  uint64_t count = 0;
  uint64_t bytes = 0;
};

struct WorkersTally {
  std::vector<Amount> byClass;
  Amount buffers;
  uint64_t raw = 0;
  uint64_t dead = 0;

  void add(std::span<const HeapBlock> blocks) {
    const std::span<Amount> amounts = byClass;
    uint64_t rawHere = 0;
    for (const HeapBlock block : blocks) {
      if (block.kind == HeapBlock::Kind::Dead) [[unlikely]] {
        ++dead;
        continue;
      }
      Amount& amount = block.isInstance() ? amounts[block.cls] : buffers;
      amount = {amount.count + 1, amount.bytes + block.size()};
      rawHere += block.kind == HeapBlock::Kind::Raw ? 1 : 0;
    }
    raw += rawHere;
  }
};

}  // namespace

Census takeCensus(const Heap& heap) {
  std::vector<Padded<WorkersTally>> tallies(mostWorkers());
  heap.forEachBlock([&](size_t worker, std::span<const HeapBlock> blocks) {
    tallies[worker].byClass.resize(heap.classes().size());
    tallies[worker].add(blocks);
  });

  Census census;
  census.classes.reserve(heap.classes().size());
  for (const HeapClass& cls : heap.classes()) census.classes.push_back({cls});
  for (const WorkersTally& tally : tallies) {
    census.buffers += tally.buffers.count;
    census.bufferBytes += tally.buffers.bytes;
    census.raw += tally.raw;
    census.dead += tally.dead;
    for (size_t cls = 0; cls < tally.byClass.size(); ++cls) {
      census.classes[cls].count += tally.byClass[cls].count;
      census.classes[cls].bytes += tally.byClass[cls].bytes;
    }
  }
  std::erase_if(census.classes, [](const ClassCount& each) { return each.count == 0; });
  return census;
}

}  // namespace objc_isa
