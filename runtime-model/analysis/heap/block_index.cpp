#include "runtime-model/analysis/heap/block_index.h"

#include "decoder/support/bit_field.h"

namespace objc_isa {
namespace {

constexpr uint64_t kLongestGapInRun = 64 << 10;

}  // namespace

// A run ends in an empty cell, which stands for every address from there to the next run.
BlockIndex::BlockIndex(std::span<const HeapBlock> blocks) : blocks_(blocks) {
  if (blocks.empty()) return;
  const auto startsRun = [&](size_t index) {
    return index == 0 || blocks[index].address - blocks[index - 1].address > kLongestGapInRun;
  };
  for (size_t index = 0; index < blocks.size(); ++index) {
    const Address address = blocks[index].address;
    if (startsRun(index))
      runs_.push_back({address.alignedDown(kCellSpan), runs_.empty() ? 0 : runs_.back().lastCell + 1});
    runs_.back().lastCell = runs_.back().firstCell + ((address - runs_.back().start) / kCellSpan) + 1;
  }
  span_ = {runs_.front().start,
           (blocks.back().address - runs_.front().start) + std::max(blocks.back().size(), kCellSpan)};

  cells_.resize(runs_.back().lastCell + 1);
  auto run = runs_.begin();
  for (size_t index = 0; index < blocks.size(); ++index) {
    if (index != 0 && startsRun(index)) ++run;
    const uint64_t quantum = (blocks[index].address - run->start) / kMallocQuantum;
    cells_[run->firstCell + (quantum / 64)].starts |= uint64_t{1} << (quantum % 64);
  }
  NodeId count = 0;
  for (Cell& cell : cells_) {
    cell.before = count;
    count += static_cast<NodeId>(std::popcount(cell.starts));
  }
}

std::optional<BlockIndex::Place> BlockIndex::find(Address address) const {
  const Run* run = runAt(address);
  if (run == nullptr) return std::nullopt;
  const Cell cell = cellAt(*run, address);
  const uint64_t upToHere = cell.starts << (63 - ((address.value() / kMallocQuantum) % 64));
  const NodeId count = cell.before + static_cast<NodeId>(std::popcount(upToHere));
  if (count == 0) return std::nullopt;
  if ((upToHere >> 63) != 0) return Place{count - 1, address.isAligned(kMallocQuantum)};
  const HeapBlock& block = blocks_[count - 1];
  return address - block.address < block.size() ? std::optional(Place{count - 1, false}) : std::nullopt;
}

}  // namespace objc_isa
