// The snapshots cover versions 2 and 5. These pages, for the rest, are built from C bit-fields in
// the order that dyld's header declares them, not from the reader's shifts.
#include "decoder/macho/slide_info.h"

#include <gtest/gtest.h>

#include "seeded.h"

namespace objc_isa::macho {
namespace {

class Builder {
public:
  template <class T>
  Builder& add(std::initializer_list<T> values) {
    for (const T value : values) put(bytes.size(), value);
    return *this;
  }
  template <class T>
  void put(size_t offset, T value) {
    bytes.resize(std::max(bytes.size(), offset + sizeof value));
    std::memcpy(&bytes[offset], &value, sizeof value);
  }

  std::vector<uint8_t> bytes;
};

Builder emptyPage() { return {std::vector<uint8_t>(4096)}; }

bool slide(const Builder& info, Builder& page, unsigned wordSize) {
  const auto parsed = SlideInfo::parse(info.bytes, wordSize);
  return parsed && parsed->apply(page.bytes, 0, 0x4000);
}

TEST(SlideInfo, Version1SlidesTheMarkedWords) {
  Builder info;
  info.add<uint32_t>({1, 24, 1, 26, 1, 128}).add<uint16_t>({0}).add<uint8_t>({0b0100, 0b0001});
  info.bytes.resize(26 + 128);
  info.bytes.back() = 0x80;
  Builder page = emptyPage();
  for (const size_t offset : {0, 8, 32}) page.put<uint64_t>(offset, 0x180001000);
  ASSERT_TRUE(slide(info, page, 8));
  EXPECT_EQ(load<uint64_t>(page.bytes, 0), 0x180001000U);
  EXPECT_EQ(load<uint64_t>(page.bytes, 8), 0x180005000U);
  EXPECT_EQ(load<uint64_t>(page.bytes, 32), 0x180005000U);
  EXPECT_EQ(load<uint32_t>(page.bytes, 4092), 0x4000U);
}

TEST(SlideInfo, Version3HasPlainAndSignedPointers) {
  struct Plain {
    uint64_t pointerValue : 51, offsetToNext : 11, unused : 2;
  };
  struct Signed {
    uint64_t offset : 32, diversity : 16, addressDiversity : 1, key : 2, offsetToNext : 11, unused : 1,
        authenticated : 1;
  };
  Builder info;
  info.add<uint32_t>({3, 4096, 1, 0}).add<uint64_t>({0x180000000}).add<uint16_t>({16});
  Builder page = emptyPage();
  page.put(16, Plain{0x180001000 | (uint64_t{0x80} << 43), 3, 0});
  page.put(40, Signed{0x2000, 0x6ae1, 1, 2, 0, 0, 1});
  ASSERT_TRUE(slide(info, page, 8));
  EXPECT_EQ(load<uint64_t>(page.bytes, 16), 0x8000000180005000U);
  EXPECT_EQ(load<uint64_t>(page.bytes, 40), 0x180006000U);
}

TEST(SlideInfo, Version4LeavesSmallIntegersAndFollowsExtras) {
  struct Word {
    uint32_t value : 30, delta : 2;
  };
  Builder info;
  info.add<uint32_t>({4, 4096, 40, 1, 42, 2})
      .add<uint64_t>({0xc0000000, 0x1a000000})
      .add<uint16_t>({0x8000, 0, 0x8000 | 100});
  Builder page = emptyPage();
  page.put(0, Word{0x10000, 1});
  page.put(4, Word{7, 2});
  page.put(12, Word{0x3fffffff, 0});
  page.put(400, Word{0x20000, 0});
  ASSERT_TRUE(slide(info, page, 4));
  EXPECT_EQ(load<uint32_t>(page.bytes, 0), 0x1a014000U);
  EXPECT_EQ(load<int32_t>(page.bytes, 4), 7);
  EXPECT_EQ(load<int32_t>(page.bytes, 12), -1);
  EXPECT_EQ(load<uint32_t>(page.bytes, 400), 0x1a024000U);
}

TEST(SlideInfo, AChainThatLeavesItsPageIsRefused) {
  auto random = seededRandom();
  int refused = 0;
  for (int round = 0; round < 200; ++round) {
    Builder info;
    info.add<uint32_t>({5, 4096, 1, 0}).add<uint64_t>({0x180000000}).add<uint16_t>({0});
    Builder page = emptyPage();
    for (uint8_t& byte : page.bytes) byte = static_cast<uint8_t>(random());
    refused += slide(info, page, 8) ? 0 : 1;
    ASSERT_EQ(page.bytes.size(), 4096U);
  }
  EXPECT_GT(refused, 190);
}

}  // namespace
}  // namespace objc_isa::macho
