// The literal words come from the snapshots' truth.json, where the runtime said what each one is.
#include <gtest/gtest.h>

#include <set>

#include "decoder/objc/cache_words.h"
#include "decoder/objc/readings.h"
#include "decoder/objc/releases.h"
#include "seeded.h"

namespace objc_isa {
namespace {

constexpr Variant kAppleSilicon{Cpu::Arm64e, Platform::MacOS};
constexpr Variant kIntel{Cpu::X86_64, Platform::MacOS};

std::vector<Abi> everyAbi() {
  std::vector<Abi> all;
  for (const NamedVariant& row : namedVariants()) {
    for (const Release& release : releases()) all.push_back(makeAbi(row.variant, release.version));
  }
  return all;
}

TEST(Isa, StripsTheSignature) {
  const Isa isa = decodeIsa(makeAbi(kAppleSilicon, {951, 1}).isa, 0x021d000102a619f1);
  EXPECT_EQ(isa.classAddress, Address(0x102a619f0));
  EXPECT_EQ(isa.inlineCount, 2U);
  EXPECT_EQ(isa.hasCxxDtor, std::nullopt);
}

TEST(Isa, AZeroExtraRcChangedItsMeaning) {
  const Isa before = decodeIsa(makeAbi(kIntel, {781}).isa, 0x001d800100001129);
  const Isa after = decodeIsa(makeAbi(kIntel, {818, 2}).isa, 0x001d800100001129);
  EXPECT_EQ(before.inlineCount, 1U);
  EXPECT_EQ(before.deallocating, false);
  EXPECT_EQ(after.deallocating, true);
}

TEST(Isa, TheFieldsOfEveryLayoutTileTheWord) {
  for (const Abi& abi : everyAbi()) {
    if (abi.isa.form == IsaLayout::Form::Raw) continue;
    uint64_t covered = 0;
    for (const WordField& field : explainIsa(abi.isa, decodeIsa(abi.isa, abi.isa.magicValue))) {
      EXPECT_EQ(covered & field.bits.mask(), 0U) << field.name;
      covered |= field.bits.mask();
    }
    EXPECT_EQ(covered, lowBits(abi.wordSize * 8)) << nameOf(abi.variant) << " " << abi.version.text();
  }
}

TEST(Tagged, NeedsBothSecretsInTheSplitScheme) {
  const TagLayout layout = makeAbi(kAppleSilicon, {951, 1}).tags;
  const TagSecrets secrets{0x7665aab8d66ad10, {{3, 6, 2, 4, 5, 0, 1, 7}}};
  const TaggedPointer known = decodeTagged(layout, secrets, 0xf899a554729952cc);
  EXPECT_EQ(known.tag, 3U);
  EXPECT_EQ(known.signedPayload, -5);

  const TaggedPointer unpermuted = decodeTagged(layout, {secrets.obfuscator, {}}, 0xf899a554729952cc);
  EXPECT_EQ(unpermuted.tag, std::nullopt);
  EXPECT_EQ(unpermuted.signedPayload, -5);
  EXPECT_EQ(decodeTagged(layout, {}, 0xf899a554729952cc).payload, std::nullopt);
}

TEST(Tagged, ObfuscationChangesNothingButTheStoredWord) {
  auto random = seededRandom();
  for (const Abi& abi : everyAbi()) {
    const TagLayout& layout = abi.tags;
    if (!layout.obfuscated || layout.basic.mask == 0) continue;
    for (int round = 0; round < 100; ++round) {
      const uint64_t obfuscator = random() & ~(layout.basic.mask | layout.unobfuscatedMask);
      const uint64_t plain = random() | layout.basic.mask;
      if (layout.permuted && (plain & layout.unobfuscatedMask) == layout.unobfuscatedMask) continue;
      const TaggedPointer want = decodeTagged(layout, {0, {}}, plain);
      const TaggedPointer got = decodeTagged(layout, {obfuscator, TagSecrets::kIdentity}, plain ^ obfuscator);
      EXPECT_EQ(got.tag, want.tag);
      EXPECT_EQ(got.payload, want.payload);
    }
  }
}

std::string describeTagged(uint64_t word, Variant variant, Version version) {
  const auto value = readAsTagged(makeAbi(variant, version), word, {0, {}}).value;
  return value ? value->description : "nothing";
}

TEST(Foundation, NumbersAndStrings) {
  constexpr Variant kPhone{Cpu::Arm64, Platform::IOS};
  EXPECT_EQ(describeTagged(0x2a27, kIntel, {781}), "(int) 42");
  EXPECT_EQ(describeTagged(0xffffffffffffff37, kIntel, {781}), "(long) -1");
  EXPECT_EQ(describeTagged(0xb0000000000002a2, kPhone, {781}), "(int) 42");
  EXPECT_EQ(describeTagged(0x8000000000001513, kPhone, {951, 1}), "(int) 42");
  EXPECT_EQ(describeTagged(0x8000000031b1309a, kPhone, {951, 1}), "\"abc\"");
  // Ten letters at five bits each: "e" is 0 and "i" is 1.
  EXPECT_EQ(describeTagged(0xa00000000000001a, kPhone, {781}), "\"eeeeeeeeei\"");
  EXPECT_EQ(describeTagged(0xa00000000000001f, kPhone, {781}), "nothing");
}

TEST(Foundation, Dates) {
  // 86400.0 is 0x40f5180000000000: exponent 0x40f, which is stored less 0x3ef.
  EXPECT_EQ(describeTagged(0x205180000000000d, kIntel, {818, 2}), "2001-01-02 00:00:00 UTC");
  EXPECT_EQ(describeTagged(0x40f518000000000d, kIntel, {706}), "2001-01-02 00:00:00 UTC");
}

TEST(Readings, AnyWordHasReadingsOrNoneButNeverFails) {
  auto random = seededRandom();
  for (int round = 0; round < 500; ++round) {
    const auto readings = readWord(random() >> (random() % 64), {}, {}, {});
    ASSERT_TRUE(readings);
    for (const Reading& reading : *readings) EXPECT_NE(reading.isa.has_value(), reading.tagged.has_value());
  }
}

TEST(CacheWords, AProbeVisitsEverySlotOnce) {
  for (const Abi& abi : everyAbi()) {
    std::set<uint32_t> visited;
    for (uint32_t slot = 5; visited.insert(slot).second;) slot = cacheNext(abi.cache, slot, 15);
    EXPECT_EQ(visited.size(), 16U);
  }
}

TEST(CacheWords, GrowthStopsAtTheCeiling) {
  const CacheLayout layout = makeAbi(kAppleSilicon, {951, 1}).cache;
  EXPECT_EQ(capacityAfterGrowth(layout, 8, 7), std::nullopt);
  EXPECT_EQ(capacityAfterGrowth(layout, 8, 8), 16U);
  EXPECT_EQ(capacityAfterGrowth(layout, 65536, 57344), 65536U);
}

TEST(Releases, UnpublishedNumbersFallBetweenRows) {
  EXPECT_TRUE(isPublished({912, 3}));
  EXPECT_FALSE(isPublished({824}));
  EXPECT_EQ(releaseOf({824}).version, (Version{818, 2}));
  EXPECT_EQ(Version::parse("objc4-841.13"), (Version{841, 13}));
  EXPECT_EQ(Version::parse("8x"), std::nullopt);
}

}  // namespace
}  // namespace objc_isa
