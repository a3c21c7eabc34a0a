#include "decoder/objc/foundation_payload.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace objc_isa {
namespace {

// value:56 | type:4. Floats and doubles are tagged only when they are whole numbers.
std::optional<FoundationValue> decodeNumber(int64_t payload) {
  constexpr std::array<std::string_view, 6> kTypes{"char", "short", "int", "long", "float", "double"};
  const auto type = static_cast<size_t>(payload & 0xf);
  if (type >= kTypes.size()) return std::nullopt;
  const int64_t value = payload >> 4;
  return FoundationValue{value, fmt::format("({}) {}", kTypes.at(type), value)};
}

// characters:56 | length:4. Up to 7 are bytes, first one lowest; more are packed, last one lowest.
std::optional<FoundationValue> decodeString(uint64_t payload) {
  constexpr std::string_view kAlphabet = "eilotrm.apdnsIc ufkMShjTRxgC4013bDNvwyUL2O856P-B79AFKEWV_zGJ/HYX";
  const auto length = static_cast<unsigned>(payload & 0xf);
  if (length > 11) return std::nullopt;
  const unsigned packedWidth = length <= 9 ? 6 : 5;
  const unsigned width = length <= 7 ? 8 : packedWidth;
  if ((payload >> 4) > lowBits(length * width)) return std::nullopt;

  std::string text;
  for (unsigned index = 0; index < length; ++index) {
    const uint64_t code = BitField{4 + (index * width), width}.of(payload);
    if (width == 8 && code > 0x7f) return std::nullopt;
    text += width == 8 ? static_cast<char>(code) : kAlphabet[code];
  }
  if (width != 8) std::ranges::reverse(text);
  return FoundationValue{text, fmt::format("\"{}\"", text)};
}

// sign | exponent:7 | fraction:52, or the top 60 bits of the double before the exponent was shortened.
double dateSeconds(const Abi& abi, uint64_t payload) {
  if (!abi.tags.shortDateExponent || payload == 0) return std::bit_cast<double>(payload << 4);
  const auto exponent = static_cast<uint64_t>(BitField{52, 7}.signedOf(payload) + 0x3ef);
  return std::bit_cast<double>((BitField{59, 1}.of(payload) << 63) | (exponent << 52) | (payload & lowBits(52)));
}

}  // namespace

std::optional<FoundationValue> dateValue(double seconds) {
  constexpr std::time_t kReferenceDate = 978307200;
  constexpr double kLatest = 2.5e11;  // About the year 9999.
  if (!std::isfinite(seconds)) return std::nullopt;
  if (std::abs(seconds) > kLatest) return FoundationValue{seconds, fmt::format("{} s from 2001", seconds)};
  const std::tm time = fmt::gmtime(kReferenceDate + static_cast<std::time_t>(std::floor(seconds)));
  return FoundationValue{seconds, fmt::format("{:%F %T} UTC", time)};
}

// length:13, or 5 with an extended tag | address:47
std::optional<Range> indirectString(std::string_view className, const TaggedPointer& pointer) {
  if (className != "NSIndirectTaggedPointerString" || !pointer.payload) return std::nullopt;
  return Range{Address(*pointer.payload & lowBits(47)), *pointer.payload >> 47};
}

std::optional<FoundationValue> decodePayload(const Abi& abi, std::string_view className, const TaggedPointer& pointer) {
  if (!pointer.payload || !pointer.signedPayload) return std::nullopt;
  if (className == "NSNumber" || className == "__NSCFNumber") return decodeNumber(*pointer.signedPayload);
  if (className == "NSString" || className == "NSTaggedPointerString") return decodeString(*pointer.payload);
  if (className == "NSDate" || className == "__NSTaggedDate" || className == "__NSDate") {
    return dateValue(dateSeconds(abi, *pointer.payload));
  }
  return std::nullopt;
}

}  // namespace objc_isa
