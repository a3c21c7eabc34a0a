// A chunk of equal blocks, as nano and xzone keep them: the free ones are on a list that runs through their own
// second words, or lie at the end and have never been used.
#pragma once

#include <bitset>

#include "runtime-model/malloc/zone.h"

namespace objc_isa::libmalloc {

struct FreeList {
  uint64_t linkMask = 0;
  uint64_t end = 0;                // The link that ends a list.
  uint64_t unit = 0;               // A link is in units of this many bytes,
  uint64_t firstLink = 0;          // and the first block has this one.
  std::optional<uint64_t> cookie;  // A listed block starts with its address XOR this.
};

class Slots {
public:
  static constexpr size_t kMost = 1024;

  Slots(const Memory& memory, const Extent& chunk, Blocks& blocks)
      : memory_(memory), chunk_(chunk), blocks_(blocks), capacity_(chunk.range.size / chunk.blockSize) {}

  // Marks the blocks on a list as free. Gives how many of `count` are not on it.
  Result<uint64_t> follow(const FreeList& list, uint64_t head, uint64_t count);
  // Adds the blocks that are neither marked nor among the last `unused`.
  Result<void> finish(uint64_t unused);

private:
  const Memory& memory_;
  const Extent& chunk_;
  Blocks& blocks_;
  uint64_t capacity_;
  std::bitset<kMost> isFree_;
};

}  // namespace objc_isa::libmalloc
