// Encodings as clang writes them, and the declarations, layouts and captures that they stand for.
#include <gtest/gtest.h>

#include "decoder/objc/bit_field_ivars.h"
#include "decoder/objc/block_name.h"
#include "decoder/objc/declaration.h"
#include "decoder/objc/layout_strings.h"
#include "decoder/objc/near_names.h"

namespace objc_isa {
namespace {

TEST(EncodedTypes, EachIsDeclaredAsInItsSource) {
  const std::vector<std::pair<std::string_view, std::string>> types{
      {"@", "id x"},
      {R"(@"NSView")", "NSView *x"},
      {"@?", "id /* block */ x"},
      {"@?<v>", "id /* block */ x"},
      {"@?<v@?i>", "void (^x)(int)"},
      {"^i", "int *x"},
      {"^?", "void (*x)()"},
      {"^{Opaque}", "struct Opaque *x"},
      {"{pair<int, Op<'='>>=ii}", "struct pair<int, Op<'='>> x"},
      {R"({?="a"@"b"i})", "struct { id a; int b; } x"},
      {R"({?="a"@"View""b"@"View"})", "struct { View *a; View *b; } x"},
      {R"({?=@"View"i})", "struct { View *field0; int field1; } x"},
      {R"({?="a""b"i"c"})", "struct { /* unknown type */ a; int b; /* unknown type */ c; } x"},
  };
  for (const auto& [encoding, declaration] : types) EXPECT_EQ(declareVariable(encoding, "x"), declaration) << encoding;
}

TEST(EncodedTypes, OneThatIsCutShortOrMisspeltDeclaresNothing) {
  for (const char* encoding : {"", "r", "z", "^", "^z", "@?<v", R"(@"View)", R"({?="a)", "{?=iz}", "[4i", "ii"})
    EXPECT_EQ(declareVariable(encoding, "x"), std::nullopt) << encoding;
  EXPECT_TRUE(parseType(std::string(kMaxTypeDepth, '^') + "i"));
  EXPECT_FALSE(parseType(std::string(kMaxTypeDepth + 1, '^') + "i"));
  EXPECT_FALSE(parseSignature(R"(v24@0:8@"16)"));
}

TEST(EncodedTypes, ASelectorHasAColonForEachArgument) {
  const Signature signature(parseSignature("v20@0:8i16").value_or(std::vector<Type>()));
  PaddedText text;
  text.append("- ");
  EXPECT_FALSE(Signature(std::vector<Type>()).declare("age", text));
  EXPECT_FALSE(signature.declare("age", text));
  EXPECT_FALSE(signature.declare("setAge:name:", text));
  EXPECT_TRUE(signature.declare("setAge:", text));
  EXPECT_EQ(text.view(), "- (void)setAge:(int)arg1");
}

TEST(EncodedTypes, APropertyNamesItsAccessorsOrHasTheUsualOnes) {
  const std::vector<std::array<std::string, 4>> properties{
      {"age", "Ti,N", "age", "setAge:"},
      {"URL", "T@", "URL", "setURL:"},
      {"on", "TB,GisOn,Sturn:", "isOn", "turn:"},
  };
  for (const auto& [name, attributes, getter, setter] : properties) {
    const Accessors accessors = accessorsOf(name, attributes);
    EXPECT_EQ(std::pair(accessors.getter, accessors.setter), std::pair(getter, setter));
  }
  EXPECT_EQ(declareProperty("age", "Ti,V_age", PropertyOwner::Instance), "@property int age");
  EXPECT_EQ(declareProperty("age", "Ti,R,,N", PropertyOwner::Class), "@property (class, readonly, nonatomic) int age");
}

// The bits of each part, or nothing for an opaque value.
std::vector<uint64_t> partsDecoded(std::string_view encoding, const std::vector<uint8_t>& bytes) {
  std::vector<uint64_t> parts;
  for (const TypedValue& part : decodeValue(parseType(encoding).value_or(Type{}), bytes, 8).parts)
    parts.push_back(part.bits);
  return parts;
}

TEST(EncodedValues, MembersLieWhereCPutsThem) {
  using Parts = std::vector<uint64_t>;
  EXPECT_EQ(partsDecoded("{S=cs}", {1, 9, 2, 0}), (Parts{1, 2}));
  EXPECT_EQ(partsDecoded("[2c]", {1, 2}), (Parts{1, 2}));
  EXPECT_EQ(partsDecoded("{S=b2b3}", {0b10101, 0, 0, 0}), (Parts{1, 5}));
  EXPECT_EQ(partsDecoded("{S=b30b3}", {1, 0, 0, 0, 5, 0, 0, 0}), (Parts{1, 5}));
  EXPECT_EQ(partsDecoded("{S=b2b0b3}", {1, 0, 0, 0, 5, 0, 0, 0}), (Parts{1, 0, 5}));
  EXPECT_EQ(partsDecoded("{Packed=cs}", {1, 2, 0}), Parts{});
}

// Whether each is placed, and so has a value.
std::vector<bool> arePlaced(const std::vector<BitFieldIvar>& run, const std::vector<uint8_t>& bytes) {
  std::vector<bool> placed;
  for (const TypedValue& value : decodeBitFields(run, bytes)) placed.push_back(value.kind != TypedValue::Kind::Opaque);
  return placed;
}

TEST(EncodedValues, ABitSetPastTheLastFieldBetraysAnUnnamedOne) {
  const std::vector<BitFieldIvar> run{{0, 4, 1}, {0, 4, 2}};
  EXPECT_EQ(arePlaced(run, {0b0111}), (std::vector{true, true}));
  EXPECT_EQ(arePlaced(run, {0b1111}), (std::vector{false, false}));
  // The second may reach into a byte that was not read.
  EXPECT_EQ(arePlaced({{0, 4, 1}, {2, 4, 2}}, {0, 0, 0}), (std::vector{true, false}));
}

TEST(EncodedValues, ABitSetInAGapDoesToo) {
  const std::vector<BitFieldIvar> run{{0, 1, 5}, {1, 1, 5}};
  EXPECT_EQ(arePlaced(run, {0b011111, 1}), (std::vector{true, true}));
  EXPECT_EQ(arePlaced(run, {0b111111, 1}), (std::vector{false, false}));
}

// Block_private.h: 1 bytes, 2 words, 3 strong, 4 __block, 5 weak, 6 unretained; then the count less one.
TEST(EncodedCaptures, EachOperatorOfABlocksLayout) {
  using Captures = std::vector<BlockCapture>;
  const auto text = [](const std::vector<char>& bytes) { return std::string(bytes.begin(), bytes.end()); };
  EXPECT_EQ(blockLayout(text({0x17, 0x21, 0x30, 0x40, 0x50, 0x60}), 8),
            (Captures{{24}, {32, Ownership::Strong, true}, {40, Ownership::Weak}, {48, Ownership::Unretained}}));
  EXPECT_EQ(blockLayout(text({0x01}), 8), std::nullopt);
  EXPECT_EQ(blockLayout(text({0x70}), 8), std::nullopt);
  EXPECT_EQ(genericHelperLayout(text({0x30, 0x40, 0x50}), 8), (Captures{{0}, {8}, {16, Ownership::Strong, true}}));
}

TEST(EncodedCaptures, ABlocksCodeIsNamedAfterItsFunction) {
  EXPECT_EQ(functionAroundBlock("__12-[Feed load]_block_invoke_2"), "-[Feed load]");
  EXPECT_EQ(functionAroundBlock("handler_block_invoke"), "handler");
  EXPECT_EQ(functionAroundBlock("__main"), std::nullopt);
}

TEST(NearNames, ASlipIsOneEditForEveryThreeLetters) {
  const std::vector<std::tuple<std::string, std::string, bool>> slips{
      {"Sno", "Son", true},
      {"Sun", "Son", true},
      {"Sum", "Son", false},
      {"abcd", "axyd", false},
      {"Son", "Sonic", false},
      {"a", "", false},
      {std::string(256, 'a'), std::string(255, 'a'), true},
      {std::string(257, 'a'), std::string(256, 'a'), false},
  };
  for (const auto& [typed, name, isNear] : slips) EXPECT_EQ(nearNames(typed, {name}).size(), isNear ? 1U : 0U) << typed;
}

}  // namespace
}  // namespace objc_isa
