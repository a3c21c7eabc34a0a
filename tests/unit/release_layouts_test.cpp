// What each objc4 release lays out differently: isa.h, objc-config.h, objc-runtime-new.h, objc-cache.mm, NSObject.mm.
#include <gtest/gtest.h>

#include "decoder/objc/cache_words.h"
#include "decoder/objc/releases.h"

namespace objc_isa {
namespace {

namespace on {
constexpr Variant kMac{Cpu::Arm64e, Platform::MacOS};
constexpr Variant kIntelMac{Cpu::X86_64, Platform::MacOS};
constexpr Variant kPhone{Cpu::Arm64, Platform::IOS};
constexpr Variant kNewPhone{Cpu::Arm64e, Platform::IOS};
constexpr Variant kSimulator{Cpu::Arm64, Platform::Simulator};
constexpr Variant kIntelSimulator{Cpu::X86_64, Platform::Simulator};
constexpr Variant kWatch{Cpu::Arm64_32, Platform::OtherDevice};
constexpr Variant kOldWatch{Cpu::Armv7k, Platform::OtherDevice};
}  // namespace on

struct LayoutFact {
  Variant variant;
  Version version;
  std::vector<uint64_t> values;
};

void expectLayoutFacts(std::vector<uint64_t> (*valuesOf)(const Abi&), const std::vector<LayoutFact>& facts) {
  for (const auto& [variant, version, values] : facts)
    EXPECT_EQ(valuesOf(makeAbi(variant, version)), values) << nameOf(variant) << " " << version.text();
}

template <class... Values>
std::vector<uint64_t> asNumbers(Values... values) {
  return {static_cast<uint64_t>(values)...};
}

TEST(ReleaseLayouts, TheIsasMagicAndItsSpareBit) {
  const auto values = [](const Abi& abi) {
    return asNumbers(abi.isa.magicValue, abi.isa.deallocating.mask(), abi.isa.unused.mask());
  };
  expectLayoutFacts(values, {
                                {on::kIntelMac, {680}, {0x001d800000000001, 1ULL << 54, 0}},
                                {on::kIntelMac, {818, 2}, {0x001d800000000001, 0, 1ULL << 54}},
                                {on::kPhone, {680}, {0x000001a000000001, 1ULL << 43, 0}},
                                {on::kPhone, {818, 2}, {0x000001a000000001, 0, 1ULL << 43}},
                                {on::kNewPhone, {787, 1}, {0x000001a000000001, 1ULL << 43, 0}},
                                {on::kNewPhone, {818, 2}, {1, 0, 0}},
                                {on::kSimulator, {818, 2}, {1, 0, 0x007f800000000000}},
                                {on::kIntelSimulator, {951, 1}, {0, 0, 0}},
                                {on::kOldWatch, {680}, {0, 0, 0}},
                                {on::kOldWatch, {706}, {0x001c0001, 1 << 23, 0}},
                                {on::kWatch, {818, 2}, {0x001c0001, 0, 1 << 23}},
                            });
}

TEST(ReleaseLayouts, TheMarkersOfBasicAndExtendedTags) {
  constexpr uint64_t kTop = 1ULL << 63;
  const auto values = [](const Abi& abi) { return asNumbers(abi.tags.basic.mask, abi.tags.extended.mask); };
  expectLayoutFacts(values, {
                                {on::kIntelMac, {680}, {1, 0}},
                                {on::kIntelMac, {951, 1}, {1, 0xf}},
                                {on::kPhone, {680}, {kTop, 0}},
                                {on::kPhone, {706}, {kTop, 0xf000000000000000}},
                                {on::kPhone, {818, 2}, {kTop, kTop | 7}},
                                {on::kIntelSimulator, {951, 1}, {kTop, 0xf000000000000000}},
                                {on::kWatch, {951, 1}, {0, 0}},
                            });
}

TEST(ReleaseLayouts, TheBitsOfAClassAndOfAnAddress) {
  const auto values = [](const Abi& abi) {
    return asNumbers(abi.classes.dataMask, abi.classes.rwPointerBit != 0, std::bit_width(abi.addressMask),
                     abi.memoryTag.mask());
  };
  expectLayoutFacts(values, {
                                {on::kNewPhone, {838}, {0x7ffffffffff8, 0, 39, 0}},
                                {on::kNewPhone, {841, 13}, {0x7ffffffff8, 1, 39, 0}},
                                {on::kMac, {950}, {0x7ffffffffff8, 1, 47, 0x0f00000000000000}},
                                {on::kPhone, {950}, {0x7ffffffff8, 1, 56, 0}},
                                {on::kIntelMac, {950}, {0x7ffffffffff8, 1, 64, 0}},
                                {on::kWatch, {950}, {0xfffffffc, 0, 32, 0}},
                            });
}

TEST(ReleaseLayouts, WhereACacheKeepsItsBucketsCountAndFlags) {
  const auto values = [](const Abi& abi) {
    return asNumbers(std::popcount(abi.cache.bucketsMask), abi.cache.occupiedOffset, abi.cache.flagsOffset.value_or(0));
  };
  expectLayoutFacts(values, {
                                {on::kPhone, {756, 2}, {64, 28, 0}},
                                {on::kPhone, {779, 1}, {44, 30, 28}},
                                {on::kPhone, {866, 9}, {44, 28, 30}},
                                {on::kMac, {818, 2}, {48, 30, 28}},
                                {on::kIntelMac, {866, 9}, {64, 28, 30}},
                                {on::kWatch, {779, 1}, {60, 14, 0}},
                                {on::kWatch, {866, 9}, {60, 12, 14}},
                                {on::kOldWatch, {866, 9}, {64, 14, 0}},
                            });
}

TEST(ReleaseLayouts, WhichBucketEndsACache) {
  using Marker = CacheLayout::EndMarker;
  expectLayoutFacts([](const Abi& abi) { return asNumbers(abi.cache.endMarker); },
                    {
                        {on::kIntelMac, {779, 1}, asNumbers(Marker::ExtraBucket)},
                        {on::kIntelMac, {781}, asNumbers(Marker::LastBucket)},
                        {on::kPhone, {779, 1}, asNumbers(Marker::None)},
                        {on::kWatch, {781}, asNumbers(Marker::None)},
                    });
}

TEST(ReleaseLayouts, TheStripesOfSideTablesAndThePagesOfPools) {
  const auto values = [](const Abi& abi) {
    return asNumbers(abi.heap.sideTableCount, abi.heap.poolPageSize, abi.heap.poolRepeats.width);
  };
  expectLayoutFacts(values, {
                                {on::kIntelMac, {750}, {64, 4096, 0}},
                                {on::kPhone, {750}, {8, 16384, 0}},
                                {on::kPhone, {818, 2}, {8, 4096, 16}},
                                {on::kWatch, {818, 2}, {8, 4096, 0}},
                            });
}

TEST(ReleaseLayouts, AVersionIsWhatASourceVersionCanHold) {
  EXPECT_EQ(Version::parse("16777215.1023"), (Version{16777215, 1023}));
  for (const char* text : {"16777216", "951.1024", "951.", ".1"}) EXPECT_EQ(Version::parse(text), std::nullopt) << text;
  EXPECT_TRUE(refuseIfTooOld({680}));
  EXPECT_FALSE(refuseIfTooOld({679}));
}

std::vector<uint8_t> bytesOfCacheWords(const std::vector<uint64_t>& words) {
  std::vector<uint8_t> bytes(8 * words.size());
  std::memcpy(bytes.data(), words.data(), bytes.size());
  return bytes;
}

TEST(CacheLayouts, TheLowBitMarksAConstantCacheOnlyWhereThereAreSome) {
  const std::vector<uint8_t> cls = bytesOfCacheWords({0, 0, 0x0003000180004001, 0x8010000200000000, 0});
  const CacheWords device = decodeCacheWords(makeAbi(on::kPhone, {951, 1}), Record(cls, 8));
  EXPECT_TRUE(device.constant);
  EXPECT_EQ(device.buckets, Address(0x180004000));
  EXPECT_EQ(device.flags, 0x8010);
  const CacheWords old = decodeCacheWords(makeAbi(on::kPhone, {750}), Record(cls, 8));
  EXPECT_FALSE(old.constant);
  EXPECT_EQ(old.flags, std::nullopt);
}

TEST(CacheLayouts, OnlyARealImpIsXoredWithItsClass) {
  const auto impOf = [](uint64_t selector, uint64_t stored) {
    const std::vector<uint8_t> bucket = bytesOfCacheWords({selector, stored});
    return decodeBucket(makeAbi(on::kIntelMac, {781}), Record(bucket, 8), Address(0x1100)).imp;
  };
  EXPECT_EQ(impOf(0x5000, 0x4110), Address(0x5010));
  EXPECT_EQ(impOf(0, 0), Address());
  EXPECT_EQ(impOf(1, 0x4110), Address(0x4110));
}

TEST(CacheLayouts, AnEmptyCacheIsReplacedAtItsSize) {
  const CacheLayout layout = makeAbi(on::kIntelMac, {951, 1}).cache;
  EXPECT_EQ(capacityAfterGrowth(layout, 0, 0), 4U);
  EXPECT_EQ(capacityAfterGrowth(layout, 16, 0), 16U);
  EXPECT_EQ(capacityAfterGrowth(layout, 16, 1), std::nullopt);
}

TEST(CacheLayouts, AConstantCachesEmptySlotHasEverySelectorBit) {
  const CacheLayout layout = makeAbi(on::kPhone, {951, 1}).cache;
  EXPECT_FALSE(decodeConstantEntry(layout, 0xffffffc000000000, Address(0x9000)));
  EXPECT_EQ(decodeConstantEntry(layout, 4, Address(0x9000)).value_or(ConstantEntry{}).imp, Address(0x8ff0));
}

}  // namespace
}  // namespace objc_isa
