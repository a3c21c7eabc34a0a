// The inner loops of a scan of memory. Each lets through a superset of what is wanted, judging a word by its
// low 32 bits alone, so that one loop serves both word sizes and ignores signatures and tags.
#pragma once

#include <array>
#include <vector>

#include "decoder/support/bytes.h"

namespace objc_isa {

// Every allocator of Apple's aligns its blocks to this.
constexpr size_t kMallocQuantum = 16;

// Picks out the words at the start of a quantum that may be one of a set of isas.
class IsaFilter {
public:
  static constexpr size_t kBlockSize = 4096;
  using Offsets = std::array<uint16_t, kBlockSize / kMallocQuantum>;

  // `keys` are the class bits of each isa, in place. `keyMask` has its low 32 bits set wherever they may be.
  IsaFilter(std::span<const uint64_t> keys, uint64_t keyMask);

  // Looks at the whole quanta among the first kBlockSize bytes. Returns how many offsets it stored.
  size_t pass(Bytes bytes, Offsets& offsets) const;

private:
  std::vector<uint8_t> table_;
  uint32_t mask_ = 0;
  unsigned shift_ = 0;
};

// The offsets, ascending, of the aligned 32-bit values that equal `wanted`.
std::vector<size_t> findLowWords(Bytes bytes, uint32_t wanted);

}  // namespace objc_isa
