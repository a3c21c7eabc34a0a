// A run of bits in a word. A field of width 0 is one that a layout lacks.
#pragma once

#include <bit>
#include <cstdint>

namespace objc_isa {

constexpr uint64_t lowBits(unsigned count) { return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1; }

constexpr uint64_t alignUp(uint64_t value, uint64_t alignment) { return (value + alignment - 1) & ~(alignment - 1); }

struct BitField {
  unsigned shift = 0;
  unsigned width = 0;

  static constexpr BitField ofMask(uint64_t mask) {
    if (mask == 0) return {};
    const auto shift = static_cast<unsigned>(std::countr_zero(mask));
    return {shift, static_cast<unsigned>(std::countr_one(mask >> shift))};
  }

  constexpr bool exists() const { return width != 0; }
  constexpr uint64_t mask() const { return lowBits(width) << shift; }
  constexpr uint64_t of(uint64_t word) const { return (word >> shift) & lowBits(width); }
  constexpr bool isSet(uint64_t word) const { return of(word) != 0; }
  constexpr int64_t signedOf(uint64_t word) const {
    return exists() ? static_cast<int64_t>(of(word) << (64 - width)) >> (64 - width) : 0;
  }
  constexpr bool operator==(const BitField&) const = default;
};

}  // namespace objc_isa
