// Strings, numbers, dates, data, URLs, errors and exceptions.
#include <fmt/ranges.h>

#include <algorithm>

#include "runtime-model/objects/foundation/reading.h"

namespace objc_isa::foundation {
namespace {

constexpr uint64_t kLongestShownString = 1024;
constexpr uint64_t kShownDataBytes = 32;

std::string utf8Of(Bytes utf16) {
  std::string text;
  for (size_t at = 0; at + 2 <= utf16.size(); at += 2) {
    uint32_t point = load<uint16_t>(utf16, at);
    const uint32_t next = tryLoad<uint16_t>(utf16, at + 2).value_or(0);
    if (point >> 10 == 0x36 && next >> 10 == 0x37) {
      point = 0x10000 + ((point & 0x3ff) << 10) + (next & 0x3ff);
      at += 2;
    }
    constexpr std::array<uint32_t, 4> kLeads{0, 0xc0, 0xe0, 0xf0};
    constexpr std::array<uint32_t, 3> kLimits{0x80, 0x800, 0x10000};
    auto tail = static_cast<unsigned>(std::ranges::upper_bound(kLimits, point) - kLimits.begin());
    text += static_cast<char>(kLeads.at(tail) | (point >> (6 * tail)));
    while (tail-- != 0) text += static_cast<char>(0x80 | ((point >> (6 * tail)) & 0x3f));
  }
  return text;
}

Result<void> describeString(const Reading& it, Address data, uint64_t length, uint64_t unit) {
  if (length > INT32_MAX) return it.unexpected();
  const Bytes bytes = TRY(it.runtime.process().bytes(data, unit * std::min(length, kLongestShownString), kContents));
  const std::string text = unit == 2 ? utf8Of(bytes) : std::string(asText(bytes));
  const std::string rest = length > kLongestShownString ? fmt::format("… ({} characters)", length) : "";
  it.summary.value = FoundationValue{text, fmt::format("\"{}\"{}", text, rest)};
  return {};
}

// What holds no object is not even read for the graph.
template <Result<void> (*Describe)(const Reading&)>
Result<void> leaf(const Reading& it) {
  return it.limit == 0 ? Describe(it) : Result<void>();
}

Result<void> cfString(const Reading& it) {
  const uint64_t info = TRY(it.word(8));
  const bool isInline = (info & 0x60) == 0;
  const bool hasLengthByte = (info & 0x04) != 0;
  const bool hasLengthWord = (info & 0x05) != 0x04;
  const Address data = isInline ? it.object + (hasLengthWord ? 24 : 16) : TRY(it.pointer(16));
  const uint64_t length =
      hasLengthWord ? TRY(it.word(isInline ? 16 : 24)) : TRY(it.runtime.process().read<uint8_t>(data, kContents));
  return describeString(it, data + (hasLengthByte ? 1 : 0), length, (info & 0x10) != 0 ? 2 : 1);
}

Result<void> pathString(const Reading& it) {
  return describeString(it, it.object + 12, (TRY(it.word(8)) & lowBits(32)) >> 20, 2);
}

Result<void> cString(const Reading& it) {
  return describeString(it, TRY(it.pointer(8)), TRY(it.word(16)) & lowBits(32), 1);
}

Result<void> number(const Reading& it) {
  constexpr std::array<std::string_view, 6> kTypes{"char", "short", "int", "long", "float", "double"};
  const uint64_t type = TRY(it.word(8)) & 0xf;
  const uint64_t bits = TRY(it.word(16));
  if (type >= kTypes.size()) return it.unexpected();
  const auto store = [&](auto value) {
    it.summary.value = FoundationValue{value, fmt::format("({}) {}", kTypes.at(type), value)};
  };
  if (type < 4) store(BitField{0, 8U << type}.signedOf(bits));
  if (type == 4) store(double{std::bit_cast<float>(static_cast<uint32_t>(bits))});
  if (type == 5) store(std::bit_cast<double>(bits));
  return {};
}

Result<void> date(const Reading& it) {
  it.summary.value = dateValue(std::bit_cast<double>(TRY(it.word(8))));
  return {};
}

Result<void> describeData(const Reading& it, Address data, uint64_t length) {
  if (length > lowBits(47)) return it.unexpected();
  const Bytes bytes = TRY(it.runtime.process().bytes(data, std::min(length, kShownDataBytes), kContents));
  it.describe(fmt::format("{} bytes <{:02x}{}>", length, fmt::join(bytes, ""), length > bytes.size() ? "…" : ""));
  return {};
}

template <uint64_t Length, uint64_t Data>
Result<void> data(const Reading& it) {
  return describeData(it, TRY(it.pointer(it.offsetOf("_bytes", Data))), TRY(it.word(it.offsetOf("_length", Length))));
}

// CFData.c: inline bytes follow the structure, aligned to 16.
Result<void> cfData(const Reading& it) {
  const bool isInline = (TRY(it.word(8)) & 4) != 0;
  return describeData(it, isInline ? it.object + 48 : TRY(it.pointer(40)), TRY(it.word(16)));
}

// It is laid out as a CFURL, whatever its ivars say.
Result<void> url(const Reading& it) {
  const auto text = it.textAt(24);
  if (!text) return it.unexpected();
  it.describe(TRY(it.word(32)) == 0 ? *text : *text + ", relative to another");
  TRY(it.addMember("string", it.object + 24, Ownership::Strong));
  it.holdings.opaque.push_back({it.object + 40, 16});
  return it.addMember("base", it.object + 32, Ownership::Strong);
}

Result<void> error(const Reading& it) {
  const auto domain = it.textAt(24);
  it.describe(fmt::format("{} {}", domain.value_or("an unknown domain,"), static_cast<int64_t>(TRY(it.word(16)))));
  return {};
}

Result<void> cfError(const Reading& it) {
  TRY(error(it));
  TRY(it.addMember("domain", it.object + 24, Ownership::Strong));
  return it.addMember("userInfo", it.object + 32, Ownership::Strong);
}

Result<void> exception(const Reading& it) {
  const auto name = it.textAt(it.offsetOf("name", 8));
  const auto reason = it.textAt(it.offsetOf("reason", 16));
  if (name) it.describe(reason ? fmt::format("{}: {}", *name, *reason) : *name);
  return {};
}

Result<void> undescribed(const Reading& /*it*/) { return {}; }

constexpr auto kValueLayouts = std::to_array<KnownLayout>({
    {"__NSCFString", leaf<cfString>, KnownLayout::String | KnownLayout::CoreFoundation},
    {"__NSCFConstantString", leaf<cfString>, KnownLayout::String},
    {"NSPathStore2", leaf<pathString>, KnownLayout::String},
    {"NSConstantString", leaf<cString>, KnownLayout::String},
    {"NSSimpleCString", leaf<cString>, KnownLayout::String},
    {"__NSCFNumber", leaf<number>, KnownLayout::CoreFoundation},
    {"__NSDate", leaf<date>},
    {"NSConcreteData", data<8, 16>, KnownLayout::KeepsIvars},
    {"NSConstantData", data<8, 16>, KnownLayout::KeepsIvars},
    {"NSConcreteMutableData", data<16, 32>, KnownLayout::KeepsIvars},
    {"__NSCFData", cfData, KnownLayout::KeepsIvars | KnownLayout::CoreFoundation},
    {"NSURL", url},
    {"NSError", error, KnownLayout::KeepsIvars | KnownLayout::Inherited},
    {"__NSCFError", cfError, KnownLayout::CoreFoundation},
    {"NSException", exception, KnownLayout::KeepsIvars | KnownLayout::Inherited},
    {"__NSCFType", undescribed, KnownLayout::KeepsIvars | KnownLayout::CoreFoundation},
});

}  // namespace

std::span<const KnownLayout> valueLayouts() { return kValueLayouts; }

}  // namespace objc_isa::foundation
