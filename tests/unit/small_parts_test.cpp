// The bounds, numbers and containers that every decoder is made of.
#include <gtest/gtest.h>

#include "decoder/support/bit_field.h"
#include "decoder/support/bytes.h"
#include "decoder/support/lazy_index.h"
#include "decoder/support/uuid.h"
#include "decoder/support/word_map.h"

namespace objc_isa {
namespace {

TEST(SmallParts, NoRangeReachesPastItsBytes) {
  const std::vector<uint8_t> bytes(16);
  EXPECT_EQ(clamp(bytes, 12, 8).size(), 4U);
  EXPECT_EQ(clamp(bytes, 17, 8).size(), 0U);
  EXPECT_TRUE(sliceArray(bytes, 0, 2, 8));
  EXPECT_FALSE(sliceArray(bytes, 0, (uint64_t{1} << 61) + 1, 8));
}

TEST(SmallParts, AnEmptyMaskIsAFieldThatIsAbsent) {
  EXPECT_EQ(BitField::ofMask(0x0ff0), (BitField{4, 8}));
  EXPECT_EQ(BitField::ofMask(0), BitField{});
}

TEST(SmallParts, ANumbersPrefixGivesItsBase) {
  const std::vector<std::pair<std::string_view, std::optional<uint64_t>>> rows{
      {"0101", 101}, {"0x101", 257}, {"0X101", 257}, {"0b101", 5}, {"0b2", {}}, {"0x", {}}};
  for (const auto& [text, number] : rows) EXPECT_EQ(parseNumber(text), number) << text;
}

TEST(SmallParts, AUuidHasExactly32HexadecimalDigits) {
  const std::string digits = "0123456789abcdefABCDEF012345678";
  EXPECT_EQ(Uuid::parse(digits + "9").text(), "01234567-89AB-CDEF-ABCD-EF0123456789");
  for (const char* ending : {"", "g", "90"}) EXPECT_FALSE(Uuid::parse(digits + ending)) << ending;
}

TEST(SmallParts, AnIndexIsBuiltOnceAndOnlyAfterItsScans) {
  const LazyIndex<int, 2> index;
  int builds = 0;
  std::vector<int> seen(5);
  for (int& each : seen) {
    const int* built = index.get([&](int& filled) { filled = ++builds; });
    each = built != nullptr ? *built : 0;
  }
  EXPECT_EQ(seen, (std::vector{0, 0, 1, 1, 1}));
}

TEST(SmallParts, AWordMapKeepsEachKeysFirstValueAsItGrows) {
  WordMap<uint64_t> map;
  for (uint64_t key = 1; key <= 100; ++key) map.add(key * 16, key);
  for (uint64_t key = 1; key <= 100; ++key) EXPECT_EQ(map.add(key * 16, 0), key);
  EXPECT_EQ(map.find(8), nullptr);
}

}  // namespace
}  // namespace objc_isa
