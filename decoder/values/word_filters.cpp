#include "decoder/values/word_filters.h"

#include <algorithm>

namespace objc_isa {
namespace {

constexpr size_t kCacheLine = 64;
// The CPU's own prefetcher stops at the end of each page.
constexpr size_t kPrefetchDistance = 4096;

// A prefetch cannot fault, so it may name an address past the end.
[[gnu::always_inline]] inline void prefetchAhead(const uint8_t* bytes) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<uintptr_t>(bytes) + kPrefetchDistance));
}

// The compiler makes SSE2, AVX2 or NEON of this.
[[gnu::always_inline]] inline std::vector<size_t> findLanes(Bytes bytes, uint32_t wanted) {
  using Lanes = int32_t __attribute__((vector_size(32)));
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
#pragma GCC unroll 8
    for (size_t offset = 0; offset < kStep; offset += sizeof(Lanes)) {
      if (offset % kCacheLine == 0) prefetchAhead(&bytes[at + offset]);
      Lanes lanes;
      std::memcpy(&lanes, &bytes[at + offset], sizeof(lanes));
      equal |= lanes == static_cast<int32_t>(wanted);
    }
    std::array<uint64_t, 4> parts{};
    std::memcpy(parts.data(), &equal, sizeof(equal));
    if ((parts[0] | parts[1] | parts[2] | parts[3]) != 0) search(at, at + kStep);
  }
  search(at, bytes.size());
  return offsets;
}

#ifdef __x86_64__
[[gnu::target("avx2")]] std::vector<size_t> findLanesWithAvx2(Bytes bytes, uint32_t wanted) {
  return findLanes(bytes, wanted);
}
#endif

}  // namespace

// Classes lie at scattered addresses, so their low bits are a good enough hash.
IsaFilter::IsaFilter(std::span<const uint64_t> keys, uint64_t keyMask)
    : table_(std::clamp<size_t>(std::bit_ceil(64 * keys.size()), size_t{1} << 14, size_t{1} << 20)),
      shift_(static_cast<unsigned>(std::countr_zero(keyMask | (1U << 31)))) {
  mask_ = static_cast<uint32_t>((table_.size() - 1) & (keyMask >> shift_));
  for (const uint64_t key : keys) table_[(static_cast<uint32_t>(key) >> shift_) & mask_] = 1;
}

// No branch depends on the data: every offset is stored, and only one that passes is kept.
size_t IsaFilter::pass(Bytes bytes, Offsets& offsets) const {
  const size_t size = std::min(bytes.size(), kBlockSize);
  const uint8_t* table = table_.data();
  const uint32_t mask = mask_;
  const unsigned shift = shift_;
  size_t count = 0;
  const auto test = [&](size_t at) {
    offsets[count] = static_cast<uint16_t>(at);
    count += table[(load<uint32_t>(bytes, at) >> shift) & mask];
  };
  size_t at = 0;
  for (; at + kCacheLine <= size; at += kCacheLine) {
    prefetchAhead(&bytes[at]);
#pragma GCC unroll 4
    for (size_t offset = 0; offset < kCacheLine; offset += kMallocQuantum) test(at + offset);
  }
  for (; at + kMallocQuantum <= size; at += kMallocQuantum) test(at);
  return count;
}

std::vector<size_t> findLowWords(Bytes bytes, uint32_t wanted) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return findLanesWithAvx2(bytes, wanted);
#endif
  return findLanes(bytes, wanted);
}

}  // namespace objc_isa
