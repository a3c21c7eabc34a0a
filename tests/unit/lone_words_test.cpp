// What a word is said to mean with no memory behind it: isa.h, objc-internal.h and LLDB's Foundation formatters.
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include "decoder/objc/readings.h"
#include "decoder/objc/releases.h"

namespace objc_isa {
namespace {

Abi abiCalled(std::string_view variant, Version version = {951, 1}) {
  return makeAbi(parseVariant(variant).value_or(Variant{}), version);
}

// "name: meaning; " for each.
std::string fieldsText(const std::vector<WordField>& fields) {
  std::string text;
  for (const WordField& field : fields) text += fmt::format("{}: {}; ", field.name, field.meaning);
  return text;
}

std::string fieldNames(const std::vector<WordField>& fields) {
  std::string text;
  for (const WordField& field : fields) text.append(text.empty() ? "" : " ").append(field.name);
  return text;
}

TEST(LoneIsas, EachDefectIsNamed) {
  const std::vector<std::tuple<const char*, uint64_t, std::string>> isas{
      {"x86_64", 0x100001128, ""},
      {"x86_64", 0, "its class is nil"},
      {"x86_64", 0x10000112a, "it is neither packed nor an aligned pointer"},
      {"x86_64", 0x0100000100001128, "it is not packed, yet has bits outside the class mask"},
      {"x86_64", 0x011d800100001129, ""},
      {"x86_64", 0x011c800100001129, "its magic bits are wrong"},
      {"x86_64", 0x011d800000000001, "its class is nil"},
      {"x86_64", 0x015d800100001129, "it has bits set that the runtime never sets"},
      {"x86_64-simulator", 0x100001129, "it is neither packed nor an aligned pointer"},
      {"arm64_32", 0x021c0005, ""},
      {"arm64_32", 0x021c0001, "its class is nil"},
  };
  for (const auto& [variant, word, defect] : isas) {
    const char* found = decodeIsa(abiCalled(variant).isa, word).defect;
    EXPECT_EQ(found != nullptr ? found : "", defect) << std::hex << word;
  }
}

TEST(LoneIsas, TheCountAndDeallocatingGoByTheRelease) {
  using Count = IsaLayout::Count;
  const std::vector<std::tuple<Version, Count, uint64_t, std::optional<bool>, std::string>> isas{
      {{781}, Count::FromZero, 0x001d800100001129, false, "retain count 1 (extra_rc + 1)"},
      {{781}, Count::FromZero, 0x025d800100001129, true, "retain count 3 (extra_rc + 1)"},
      {{818, 2}, Count::FromOne, 0x021d800100001129, false, "retain count 2"},
      {{818, 2}, Count::FromOne, 0x001d800100001129, true, "retain count 0: deallocating"},
      {{818, 2}, Count::FromOne, 0x009d800100001129, false, "retain count 0, plus what the side table holds"},
      {{818, 2}, Count::Unsettled, 0x005d800100001129, std::nullopt, "the retain count, or one less"},
  };
  for (const auto& [version, count, word, isDeallocating, meaning] : isas) {
    IsaLayout layout = abiCalled("x86_64", version).isa;
    layout.count = count;
    const Isa isa = decodeIsa(layout, word);
    EXPECT_EQ(isa.defect, nullptr);
    EXPECT_EQ(std::pair(isa.deallocating, explainIsa(layout, isa).back().meaning), std::pair(isDeallocating, meaning));
  }
}

TEST(LoneIsas, EachFormHasItsFields) {
  const std::vector<std::tuple<const char*, uint64_t, std::string>> isas{
      {"x86_64-simulator", 0x100001128, "cls"},
      {"x86_64", 0x100001128, "nonpointer cls"},
      {"arm64e", 0x0100000100001129,
       "nonpointer has_assoc weakly_referenced shiftcls signature has_sidetable_rc extra_rc"},
      {"arm64_32", 0x021c0005,
       "nonpointer has_assoc indexcls magic has_cxx_dtor weakly_referenced unused has_sidetable_rc extra_rc"},
  };
  for (const auto& [variant, word, names] : isas)
    EXPECT_EQ(fieldNames(readAsIsa(abiCalled(variant), word).fields), names);
}

TEST(LoneTags, AnExtendedOneHasASecondTag) {
  const Abi abi = abiCalled("x86_64");
  EXPECT_EQ(fieldNames(readAsTagged(abi, 0x2a27, {0, {}}).fields), "marker tag payload");
  const Reading colour = readAsTagged(abi, 0x508f, {0, {}});
  EXPECT_EQ(colour.className, "NSColor");
  EXPECT_TRUE(fieldsText(colour.fields).ends_with("tag: extended; extended tag: tag 16; payload: payload 0x5; "));
}

TEST(LoneTags, WhatNeedsASecretIsUnknownWithoutIt) {
  const TagLayout split = abiCalled("arm64e").tags;
  EXPECT_EQ(decodeTagged(split, {}, 0x8000000000001513).extended, false);
  EXPECT_EQ(decodeTagged(split, {{}, TagSecrets::kIdentity}, 0x8000000000001513).tag, 3U);
  const TaggedPointer extended = decodeTagged(split, {{}, TagSecrets::kIdentity}, 0x8400000000000007);
  EXPECT_EQ(extended.extended, true);
  EXPECT_EQ(extended.tag, std::nullopt);
  EXPECT_EQ(decodeTagged(abiCalled("x86_64").tags, {}, 0x2a27).extended, std::nullopt);
}

TEST(LoneTags, AReadingSaysWhichSecretItLacks) {
  const auto notes = [](TagSecrets secrets) {
    return fmt::to_string(fmt::join(readAsTagged(abiCalled("arm64e"), 0x8000000000001513, secrets).notes, "; "));
  };
  EXPECT_TRUE(notes({}).ends_with("pass --obfuscator"));
  EXPECT_TRUE(notes({0x100, {}}).ends_with("pass --permutation to name the class"));
  EXPECT_EQ(notes({0x100, TagSecrets::kIdentity}), "");
}

TEST(LoneTags, APayloadMustFitItsClassesEncoding) {
  const std::vector<std::tuple<const char*, uint64_t, std::string>> payloads{
      {"__NSCFNumber", 0x2a5, "(double) 42"},
      {"NSNumber", 0x2a6, "nothing"},
      {"NSTaggedPointerString", 0x62612, "\"ab\""},
      {"NSString", 0x62611, "nothing"},  // Longer than its length.
      {"NSString", 0xe91, "nothing"},    // Not ASCII.
      {"NSString", 0x3f8, "\"eeeeeeeX\""},
      {"NSString", 0xc, "nothing"},
      {"NSDate", 0, "2001-01-01 00:00:00 UTC"},
      {"__NSDate", 0, "2001-01-01 00:00:00 UTC"},
      {"__NSTaggedDate", 0, "2001-01-01 00:00:00 UTC"},
      {"NSIndexPath", 0, "nothing"},
  };
  for (const auto& [className, payload, description] : payloads) {
    const auto value = decodePayload(abiCalled("arm64e"), className, {0, false, 0, payload, payload});
    EXPECT_EQ(value ? value->description : "nothing", description) << className;
  }
}

TEST(LoneTags, AZeroPayloadIsTheReferenceDateExactly) {
  const auto date = decodePayload(abiCalled("arm64e"), "NSDate", {0, false, 6, 0, 0});
  EXPECT_EQ(std::get<double>(date.value_or(FoundationValue{}).value), 0.0);
}

TEST(LoneTags, OnlyAnIndirectStringPointsAtItsText) {
  const TaggedPointer pointer{0, false, 0, (uint64_t{5} << 47) | 0x100004000, 0};
  EXPECT_EQ(indirectString("NSIndirectTaggedPointerString", pointer).value_or(Range{}).size, 5U);
  EXPECT_FALSE(indirectString("NSString", pointer));
  EXPECT_FALSE(indirectString("NSIndirectTaggedPointerString", {}));
}

// "tagged", "isa" with its notes, or the error.
std::string soleReading(uint64_t word, std::string_view variant, std::optional<Version> version = {},
                        const TagSecrets& secrets = {}) {
  const auto readings = readWord(word, parseVariant(variant), version, secrets);
  if (!readings) return readings.failure().message;
  const Reading& reading = readings->front();
  if (!reading.isa) return "tagged";
  return reading.notes.empty() ? "isa" : fmt::format("isa: {}", fmt::join(reading.notes, "; "));
}

TEST(LoneWords, AVariantGivesTheOneBestReading) {
  EXPECT_EQ(soleReading(0x011d800100001129, "x86_64"), "isa");
  EXPECT_EQ(soleReading(0x011d800100001129, "x86_64", {}, {0, {}}), "tagged");
  EXPECT_EQ(soleReading(0x2a27, "x86_64"), "tagged");
  EXPECT_EQ(soleReading(0x2a26, "x86_64"), "isa");
  EXPECT_EQ(soleReading(0x2a26, "x86_64", {}, {0, {}}), "0x2a26 is not a tagged pointer on x86_64");
  EXPECT_EQ(soleReading(0xffffffff, "arm64_32"), "isa");
  EXPECT_EQ(soleReading(0x100000000, "arm64_32"), "0x100000000 does not fit the 32 bits of arm64_32");
  EXPECT_TRUE(soleReading(0x2a27, "x86_64", Version{679}).starts_with("objc4-679 is older"));
}

TEST(LoneWords, AnIsaNotesWhatElseItCouldBe) {
  const std::vector<std::tuple<uint64_t, const char*, std::optional<Version>, std::string>> words{
      {0x0100000100001129, "arm64e", {}, ""},
      {0x8100000100001129, "arm64e", {}, "it could also be a tagged pointer"},
      {0x0100010100001129, "arm64e", {}, "on a device (--variant arm64e-ios) the class is 0x100001128"},
      {0x0100010100001129, "arm64-simulator", {}, ""},
      {0x001d800100001129, "x86_64", {}, "before objc4-818.2 this is a live object"},
      {0x001d800100001129, "x86_64", Version{818, 2}, ""},
      {0x0000000100001129, "arm64e", {}, ""},  // No earlier runtime ran on Apple silicon.
  };
  for (const auto& [word, variant, version, note] : words) {
    const std::string reading = soleReading(word, variant, version);
    EXPECT_TRUE(note.empty() ? reading == "isa" : reading.find(note) != std::string::npos) << reading;
  }
}

// "VARIANTS, VERSIONS" of each reading as an isa, or of each as a tagged pointer.
std::vector<std::string> whereReadable(uint64_t word, bool asIsa, std::optional<Version> version = {}) {
  std::vector<std::string> places;
  for (const Reading& reading : readWord(word, {}, version, {}).valueOr({})) {
    if (reading.isa.has_value() == asIsa)
      places.push_back(fmt::format("{}, {}", fmt::join(reading.variants, " "), reading.versions));
  }
  return places;
}

TEST(LoneWords, ReadingsThatSayTheSameAreMerged) {
  using Places = std::vector<std::string>;
  EXPECT_EQ(whereReadable(0x2a27, false), Places{"x86_64, of any version"});
  EXPECT_EQ(whereReadable(0x8000000000001513, false, Version{951, 1}).front(),
            "arm64e arm64e-ios arm64 arm64-simulator, 951.1");
  EXPECT_EQ(whereReadable(0x021c0005, true), (Places{"arm64_32, 818.2 and later", "arm64_32, before 818.2"}));
  EXPECT_EQ(whereReadable(0x001c0005, true), (Places{"arm64_32, 818.2 and later", "arm64_32, before 818.2"}));
}

TEST(LoneWords, MagicBitsRuleOutATag) {
  EXPECT_TRUE(whereReadable(0x011d800100001129, false).empty());
  EXPECT_EQ(whereReadable(0x011d800100001129, true).front(), "x86_64, 818.2 and later");
}

}  // namespace
}  // namespace objc_isa
