#include "decoder/values/word_filters.h"

#include <array>

namespace objc_isa {

IsaFilter::IsaFilter(std::span<const uint64_t> keys, uint64_t keyMask) : table_(size_t{1} << 16) {
  const auto mask = static_cast<uint16_t>(keyMask >> 8);
  for (const uint64_t key : keys) table_[(key >> 8) & mask] = 1;
  // An indexed isa has flags in these bytes too.
  for (size_t index = 0; mask != UINT16_MAX && index < table_.size(); ++index) table_[index] = table_[index & mask];
}

uint64_t IsaFilter::passFew(Bytes bytes) const {
  uint64_t passed = 0;
  for (size_t quantum = 0; quantum < bytes.size() / kMallocQuantum; ++quantum)
    passed |= uint64_t{table_[load<uint16_t>(bytes, (quantum * kMallocQuantum) + 1)]} << quantum;
  return passed;
}

// The compiler makes SSE2 or NEON of this. Wider vectors gain nothing, since it waits on memory.
std::vector<size_t> findLowWords(Bytes bytes, uint32_t wanted) {
  using Lanes = int32_t __attribute__((vector_size(16)));
  constexpr size_t kStep = 4 * kCacheLine;
  std::vector<size_t> offsets;
  const auto search = [&](size_t from, size_t to) {
    for (; from + 4 <= to; from += 4) {
      if (load<uint32_t>(bytes, from) == wanted) offsets.push_back(from);
    }
  };
  size_t at = 0;
  for (; at + kStep <= bytes.size(); at += kStep) {
    Lanes equal{};
#pragma GCC unroll 16
    for (size_t offset = 0; offset < kStep; offset += sizeof(Lanes)) {
      if (offset % kCacheLine == 0) prefetchAhead(&bytes[at + offset]);
      Lanes lanes;
      std::memcpy(&lanes, &bytes[at + offset], sizeof(lanes));
      equal |= lanes == static_cast<int32_t>(wanted);
    }
    std::array<uint64_t, 2> parts{};
    std::memcpy(parts.data(), &equal, sizeof(equal));
    if ((parts[0] | parts[1]) != 0) search(at, at + kStep);
  }
  search(at, bytes.size());
  return offsets;
}

}  // namespace objc_isa
