// What libmalloc, and stray writes, leave in a word where an isa should be.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <string>

#include "decoder/support/bytes.h"

namespace objc_isa {

// Every allocator of Apple's aligns its blocks to this.
constexpr size_t kMallocQuantum = 16;

// MallocScribble's fills.
constexpr uint64_t kScribbleFreed = 0x5555555555555555;
constexpr uint64_t kScribbleNew = 0xaaaaaaaaaaaaaaaa;
constexpr uint64_t kScribbleReturned = 0xdddddddddddddddd;

// The nano allocator starts a free block with its address XOR a cookie, which has only these bits.
constexpr uint64_t kNanoCookieMask = 0x0000ffffffff0000;

inline std::optional<std::string> asPrintableText(uint64_t word) {
  const auto bytes = std::bit_cast<std::array<uint8_t, 8>>(word);
  const bool isText = std::ranges::all_of(bytes, [](uint8_t byte) { return byte >= ' ' && byte <= '~'; });
  return isText ? std::optional(std::string(asText(bytes))) : std::nullopt;
}

}  // namespace objc_isa
