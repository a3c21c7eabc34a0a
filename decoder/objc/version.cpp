#include "decoder/objc/version.h"

#include <fmt/format.h>

#include "decoder/support/bit_field.h"
#include "decoder/support/number.h"

namespace objc_isa {
namespace {

// LC_SOURCE_VERSION packs a.b.c.d.e as 24.10.10.10.10 bits.
constexpr BitField kRelease{40, 24};
constexpr BitField kUpdate{30, 10};

}  // namespace

std::optional<Version> Version::parse(std::string_view text) {
  if (text.starts_with("objc4-")) text.remove_prefix(6);
  const size_t dot = text.find('.');
  const auto release = parseDigits(text.substr(0, dot));
  const auto update = dot == std::string_view::npos ? 0 : parseDigits(text.substr(dot + 1));
  if (!release || !update || *release > lowBits(kRelease.width) || *update > lowBits(kUpdate.width)) {
    return std::nullopt;
  }
  return Version{static_cast<uint32_t>(*release), static_cast<uint32_t>(*update)};
}

Version Version::fromSourceVersion(uint64_t packed) {
  return {static_cast<uint32_t>(kRelease.of(packed)), static_cast<uint32_t>(kUpdate.of(packed))};
}

std::string Version::text() const {
  return update == 0 ? fmt::format("{}", release) : fmt::format("{}.{}", release, update);
}

}  // namespace objc_isa
