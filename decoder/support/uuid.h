#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <compare>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>

#include "decoder/support/number.h"

namespace objc_isa {

// All zeros is "none", as in Mach-O itself.
struct Uuid {
  std::array<uint8_t, 16> bytes{};

  // With or without dashes. None, for anything that is not 32 hexadecimal digits.
  static Uuid parse(std::string_view text) {
    Uuid uuid;
    size_t count = 0;
    for (const char letter : text) {
      if (letter == '-') continue;
      const auto lower = static_cast<unsigned>(letter | 0x20);
      const bool isHex = (static_cast<unsigned>(letter - '0') < 10) != (lower - 'a' < 6);
      if (!isHex || count == 2 * uuid.bytes.size()) return {};
      uint8_t& byte = uuid.bytes[count++ / 2];
      byte = static_cast<uint8_t>((byte << 4) | ((lower & 0xf) + (9 * (lower >> 6))));
    }
    return count == 2 * uuid.bytes.size() ? uuid : Uuid{};
  }

  explicit operator bool() const { return *this != Uuid{}; }
  bool operator==(const Uuid&) const = default;
  // libc++ 16 has no <=> for arrays.
  auto operator<=>(const Uuid& other) const {
    return std::memcmp(bytes.data(), other.bytes.data(), bytes.size()) <=> 0;
  }

  std::string text() const {
    const auto part = [&](size_t at, size_t size) { return fmt::join(std::span(bytes).subspan(at, size), ""); };
    return fmt::format("{:02X}-{:02X}-{:02X}-{:02X}-{:02X}", part(0, 4), part(4, 2), part(6, 2), part(8, 2),
                       part(10, 6));
  }
};

}  // namespace objc_isa
