#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace objc_isa {

// The whole of `text` as a number.
inline std::optional<uint64_t> parseDigits(std::string_view text, int base = 10) {
  uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

// Hexadecimal after 0x, binary after 0b, otherwise decimal.
inline std::optional<uint64_t> parseNumber(std::string_view text) {
  if (text.starts_with("0x") || text.starts_with("0X")) return parseDigits(text.substr(2), 16);
  if (text.starts_with("0b")) return parseDigits(text.substr(2), 2);
  return parseDigits(text);
}

}  // namespace objc_isa
