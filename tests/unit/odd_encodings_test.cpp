// Types, layouts and values at the edge of what a compiler or Foundation writes.
#include <gtest/gtest.h>

#include <cmath>

#include "decoder/objc/bit_field_ivars.h"
#include "decoder/objc/declaration.h"
#include "decoder/objc/foundation_payload.h"
#include "decoder/objc/layout_strings.h"
#include "decoder/objc/near_names.h"
#include "decoder/objc/releases.h"

namespace objc_isa {
namespace {

TEST(OddEncodings, Declarations) {
  EXPECT_EQ(declareMethod("work", "v8@0"), std::nullopt);
  EXPECT_EQ(declareMethod("work", "v16@0:8{"), std::nullopt);
  EXPECT_EQ(declareProperty("age", "T{,N", PropertyOwner::Instance), std::nullopt);
  EXPECT_EQ(declareVariable("@?<v@?>", "done"), "void (^done)(void)");
  EXPECT_EQ(declareProperty("age", "Ti,Gone", PropertyOwner::Instance), "@property (getter=one) int age");
  EXPECT_EQ(declareProperty("age", "Ti,Gone,Gtwo", PropertyOwner::Instance), std::nullopt);
}

// Each would come to eight or sixteen bytes if what cannot be laid out were let through.
TEST(OddEncodings, ATypeWithNoLayoutIsOpaque) {
  const std::vector<std::pair<std::string_view, size_t>> types{
      {"{S=b65}", 16}, {"{S={Unknown}q}", 8}, {"[1{Unknown}]", 8}, {"{S=[536870912[536870912[8q]]]q}", 8}};
  for (const auto& [encoding, size] : types) {
    const auto type = parseType(encoding);
    if (!type) FAIL() << encoding;
    EXPECT_EQ(decodeValue(*type, std::vector<uint8_t>(size), 8).kind, TypedValue::Kind::Opaque) << encoding;
  }
  EXPECT_EQ(decodeBitField(std::vector<uint8_t>(16), 0, 65).kind, TypedValue::Kind::Opaque);
  EXPECT_EQ(decodeBitField(std::vector<uint8_t>(16), 126, 3).kind, TypedValue::Kind::Opaque);
}

// unsigned first : 1, : 15, second : 1. The runtime does not list the unnamed one.
TEST(OddEncodings, ABitFieldThatCannotBePlacedIsStillKnownToBeZero) {
  const std::vector<BitFieldIvar> run{{0, 4, 1}, {2, 4, 1}};
  const std::vector<uint8_t> bytes{0, 0, 1};
  const std::vector<TypedValue> values = decodeBitFields(run, bytes);
  EXPECT_EQ(std::pair(values[0].kind, values[0].bits), std::pair(TypedValue::Kind::BitField, uint64_t{0}));
  EXPECT_EQ(values[1].kind, TypedValue::Kind::Opaque);
}

// libclosure's operators end with 6, for weak words.
TEST(OddEncodings, AGenericHelperHasNoUnretainedWords) {
  EXPECT_EQ(genericHelperLayout(std::string(1, 0x60), 8), (std::vector<BlockCapture>{{0, Ownership::Weak}}));
  EXPECT_EQ(genericHelperLayout(std::string(1, 0x70), 8), std::nullopt);
}

TEST(OddEncodings, ADatePastTheCalendarIsItsSeconds) {
  EXPECT_TRUE(dateValue(1e300).value_or(FoundationValue{}).description.starts_with("1e+300 s"));
  EXPECT_FALSE(dateValue(INFINITY));
}

TEST(OddEncodings, AnObfuscatedPayloadHasNoValue) { EXPECT_FALSE(decodePayload(Abi{}, "NSNumber", TaggedPointer{})); }

// objc-config.h, objc-runtime-new.h and objc-cache.mm of each release, for what no snapshot has.
TEST(OddEncodings, WhichPlatformsHaveConstantCachesAndTheNewerHash) {
  constexpr Variant kPhone{Cpu::Arm64, Platform::IOS};
  constexpr Variant kTv{Cpu::Arm64, Platform::OtherDevice};
  constexpr Variant kMac{Cpu::Arm64e, Platform::MacOS};
  constexpr Variant kSimulator{Cpu::Arm64, Platform::Simulator};
  constexpr Variant kWatch{Cpu::Arm64_32, Platform::OtherDevice};
  const std::vector<std::tuple<Variant, Version, unsigned, bool>> rows{
      {kPhone, {787, 1}, 0, false}, {kPhone, {818, 2}, 1, true}, {kPhone, {838}, 2, true},
      {kPhone, {866, 9}, 3, true},  {kTv, {876}, 0, false},      {kTv, {906}, 3, true},
      {kMac, {940, 4}, 0, false},   {kMac, {950}, 0, true},      {kSimulator, {951, 1}, 0, false},
      {kWatch, {951, 1}, 0, false},
  };
  for (const auto& [variant, version, format, isShifted] : rows) {
    const CacheLayout cache = makeAbi(variant, version).cache;
    EXPECT_EQ(std::pair(cache.constantVersion, cache.shiftXorHash), std::pair(format, isShifted))
        << nameOf(variant) << " " << version.text();
  }
}

TEST(OddEncodings, OnlyTheThreeNearestNamesAreSuggested) {
  EXPECT_EQ(nearNames("Father", {"Bathes", "Lather", "father", "Gather"}),
            (std::vector<std::string>{"father", "Gather", "Lather"}));
}

}  // namespace
}  // namespace objc_isa
