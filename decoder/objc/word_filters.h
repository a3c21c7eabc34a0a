// The inner loops of a scan of memory. Each lets through a superset of what is wanted, judging a word by a
// few of its bytes, so that one loop serves both word sizes and ignores signatures and tags.
#pragma once

#include <vector>

#include "decoder/malloc/malloc_marks.h"
#include "decoder/support/bytes.h"

namespace objc_isa {

constexpr size_t kCacheLine = 64;

// The CPU's own prefetcher stops at the end of each page. A prefetch cannot fault, so this may run past the end.
[[gnu::always_inline]] inline void prefetchAhead(const uint8_t* bytes) {
  constexpr size_t kDistance = 8192;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(bytes) + kDistance), 0, 3);
}

// Picks out the quanta whose first word may be one of a set of isas. Even a hundred thousand classes lie in a few
// hundred blocks of 64 KB, so one look-up in a small table of those judges a word with no branch.
class IsaFilter {
public:
  static constexpr size_t kBlockSize = 64 * kMallocQuantum;

  // `keys` are the class bits of each isa, in place, and `keyMask` covers those bits.
  IsaFilter(std::span<const uint64_t> keys, uint64_t keyMask);

  // A bit for each whole quantum among the first kBlockSize bytes.
  [[gnu::always_inline]] uint64_t pass(Bytes bytes) const {
    if (bytes.size() < kBlockSize) return passFew(bytes);
    uint64_t passed = 0;
#pragma GCC unroll 1
    for (size_t line = 0; line < kBlockSize; line += 2 * kCacheLine) {
      prefetchAhead(&bytes[line]);
      prefetchAhead(&bytes[line + kCacheLine]);
      const auto pair = [&](size_t quantum) {
        const size_t at = line + (quantum * kMallocQuantum);
        return passOne(bytes, at) + (2 * passOne(bytes, at + kMallocQuantum));
      };
      passed = std::rotr(passed + pair(0) + (4 * pair(2)) + (16 * (pair(4) + (4 * pair(6)))), 8);
    }
    return passed;
  }

private:
  uint64_t passOne(Bytes bytes, size_t at) const { return table_[load<uint16_t>(bytes, at + firstByte_) & mask_]; }
  uint64_t passFew(Bytes bytes) const;
  // False if the table lets too much through.
  bool fill(std::span<const uint64_t> keys, uint64_t keyMask, size_t firstByte, unsigned bits);

  size_t firstByte_ = 0;
  uint32_t mask_ = 0;
  std::vector<uint8_t> table_;
};

// The offsets, ascending, of the aligned 32-bit values that are among the `count` from `first` on.
std::vector<size_t> findLowWords(Bytes bytes, uint32_t first, uint32_t count);

}  // namespace objc_isa
