// An address in the target. It is never a host pointer, and arithmetic on it wraps.
#pragma once

#include <fmt/format.h>

#include <compare>
#include <cstdint>
#include <functional>
#include <string>

namespace objc_isa {

class Address {
public:
  constexpr Address() = default;
  constexpr explicit Address(uint64_t value) : value_(value) {}

  constexpr uint64_t value() const { return value_; }
  constexpr explicit operator bool() const { return value_ != 0; }
  constexpr auto operator<=>(const Address&) const = default;

  constexpr Address operator+(uint64_t offset) const { return Address(value_ + offset); }
  constexpr Address operator-(uint64_t offset) const { return Address(value_ - offset); }
  constexpr uint64_t operator-(Address other) const { return value_ - other.value_; }
  constexpr Address offsetBy(int64_t offset) const { return *this + static_cast<uint64_t>(offset); }

  std::string text() const { return fmt::format("{:#x}", value_); }

  // Alignments are powers of two.
  constexpr bool isAligned(uint64_t alignment) const { return (value_ & (alignment - 1)) == 0; }
  constexpr Address alignedDown(uint64_t alignment) const { return Address(value_ & ~(alignment - 1)); }

private:
  uint64_t value_ = 0;
};

// No Apple system maps memory in smaller pieces.
constexpr uint64_t kSmallestPage = 4096;

struct Range {
  Address start;
  uint64_t size = 0;

  constexpr Address end() const { return start + size; }
  constexpr bool contains(Address address) const { return address - start < size; }
};

}  // namespace objc_isa

template <>
struct std::hash<objc_isa::Address> {
  size_t operator()(objc_isa::Address address) const noexcept { return address.value(); }
};

template <>
struct fmt::formatter<objc_isa::Address> {
  static constexpr auto parse(format_parse_context& context) { return context.begin(); }
  static auto format(objc_isa::Address address, format_context& context) {
    return fmt::format_to(context.out(), "{:#x}", address.value());
  }
};
