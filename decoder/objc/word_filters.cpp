#include "decoder/objc/word_filters.h"

#include <algorithm>
#include <array>

#include "decoder/support/bit_field.h"

namespace objc_isa {

// A smaller table stays in the CPU's first cache, but each word that it lets through in vain costs a mispredicted
// branch. The last choice, for an indexed isa above all, is taken regardless.
IsaFilter::IsaFilter(std::span<const uint64_t> keys, uint64_t keyMask) {
  constexpr std::array<std::pair<size_t, unsigned>, 7> kChoices{
      {{2, 12}, {2, 13}, {2, 14}, {2, 15}, {2, 16}, {3, 14}, {1, 16}}};
  for (const auto& [firstByte, bits] : kChoices) {
    if (fill(keys, keyMask, firstByte, bits)) break;
  }
}

bool IsaFilter::fill(std::span<const uint64_t> keys, uint64_t keyMask, size_t firstByte, unsigned bits) {
  const size_t sparseness = firstByte == 2 && bits < 16 ? 256 : 64;
  firstByte_ = firstByte;
  mask_ = static_cast<uint32_t>((keyMask >> (8 * firstByte)) & lowBits(bits));
  table_.assign(mask_ + 1, 0);
  for (const uint64_t key : keys) table_[(key >> (8 * firstByte)) & mask_] = 1;
  // Zero and small numbers are most of a heap.
  return table_[0] == 0 && static_cast<size_t>(std::ranges::count(table_, 1)) * sparseness <= table_.size();
}

uint64_t IsaFilter::passFew(Bytes bytes) const {
  uint64_t passed = 0;
  for (size_t quantum = 0; quantum < bytes.size() / kMallocQuantum; ++quantum)
    passed |= passOne(bytes, quantum * kMallocQuantum) << quantum;
  return passed;
}

// The compiler makes SSE2 or NEON of this. Wider vectors gain nothing, since it waits on memory.
std::vector<size_t> findLowWords(Bytes bytes, uint32_t first, uint32_t count) {
  using Lanes = int32_t __attribute__((vector_size(16)));
  using UnsignedLanes = uint32_t __attribute__((vector_size(16)));
  // SSE2 compares only signed numbers, so the range is moved to their start.
  constexpr uint32_t kSign = 1U << 31;
  constexpr size_t kStep = 4 * kCacheLine;
  std::vector<size_t> offsets;
  const auto search = [&](size_t from, size_t to) {
    for (; from + 4 <= to; from += 4) {
      if (load<uint32_t>(bytes, from) - first < count) offsets.push_back(from);
    }
  };
  size_t at = 0;
  for (; at + kStep <= bytes.size(); at += kStep) {
    Lanes equal{};
#pragma GCC unroll 16
    for (size_t offset = 0; offset < kStep; offset += sizeof(Lanes)) {
      if (offset % kCacheLine == 0) prefetchAhead(&bytes[at + offset]);
      UnsignedLanes lanes;
      std::memcpy(&lanes, &bytes[at + offset], sizeof(lanes));
      equal |= std::bit_cast<Lanes>(lanes - (first ^ kSign)) < static_cast<int32_t>(count ^ kSign);
    }
    std::array<uint64_t, 2> parts{};
    std::memcpy(parts.data(), &equal, sizeof(equal));
    if ((parts[0] | parts[1]) != 0) search(at, at + kStep);
  }
  search(at, bytes.size());
  return offsets;
}

}  // namespace objc_isa
