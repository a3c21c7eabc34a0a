// What libmalloc, and stray writes, leave in a word where an isa should be.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <optional>
#include <string>

#include "decoder/support/bit_field.h"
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

constexpr bool isFilledWith(uint64_t word, unsigned wordSize, uint64_t fill) {
  return word == (fill & lowBits(8 * wordSize));
}
// The same of a word that an isa mask may have cut down.
constexpr bool isFill(uint64_t word, uint64_t fill) { return ((word ^ fill) & 0xfffffff8) == 0; }

// What free() leaves in the first word of the block at `block`, for where there is no memory to ask.
std::optional<std::string> freedSignature(uint64_t word, bool isMasked, std::optional<uint64_t> block);

inline std::optional<std::string> asPrintableText(uint64_t word) {
  const auto bytes = std::bit_cast<std::array<uint8_t, 8>>(word);
  const bool isText = std::ranges::all_of(bytes, [](uint8_t byte) { return byte >= ' ' && byte <= '~'; });
  return isText ? std::optional(std::string(asText(bytes))) : std::nullopt;
}

}  // namespace objc_isa
