// From an address to its block, in one memory access: a bit for each quantum that starts a block, and beside every
// 64 bits the number of blocks before them.
#pragma once

#include <algorithm>
#include <bit>

#include "runtime-model/analysis/heap/digraph.h"
#include "runtime-model/objects/instance_finder.h"

namespace objc_isa {

// Thread-safe.
class BlockIndex {
public:
  // The blocks are ascending, and must outlive it.
  explicit BlockIndex(std::span<const HeapBlock> blocks);

  // Quickly rules out most words that are no pointers.
  bool mayContain(Address address) const { return span_.contains(address); }
  void prefetch(Address address) const {
    if (const Run* run = runAt(address)) __builtin_prefetch(&cellAt(*run, address));
  }

  struct Place {
    NodeId block = 0;
    bool isStart = false;
  };
  std::optional<Place> find(Address address) const;

private:
  static constexpr uint64_t kCellSpan = 64 * kMallocQuantum;

  struct [[gnu::packed]] Cell {
    uint64_t starts = 0;
    NodeId before = 0;
  };
  // Blocks that start near one another.
  struct Run {
    Address start;
    size_t firstCell = 0;
    size_t lastCell = 0;
  };

  const Run* runAt(Address address) const {
    return mayContain(address) ? &*(std::ranges::upper_bound(runs_, address, {}, &Run::start) - 1) : nullptr;
  }
  const Cell& cellAt(const Run& run, Address address) const {
    return cells_[std::min<uint64_t>(run.firstCell + ((address - run.start) / kCellSpan), run.lastCell)];
  }

  std::span<const HeapBlock> blocks_;
  Range span_;
  std::vector<Run> runs_;
  std::vector<Cell> cells_;
};

}  // namespace objc_isa
