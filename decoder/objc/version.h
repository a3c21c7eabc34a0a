#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace objc_isa {

// An objc4 version, such as 818.2.
struct Version {
  uint32_t release = 0;
  uint32_t update = 0;

  // Accepts the tag's spelling too: objc4-818.2.
  static std::optional<Version> parse(std::string_view text);
  static Version fromSourceVersion(uint64_t packed);

  std::string text() const;
  auto operator<=>(const Version&) const = default;
};

}  // namespace objc_isa
