#include "decoder/malloc/block_maps.h"

#include <gtest/gtest.h>

#include <random>

#include "decoder/support/ranges.h"

namespace objc_isa::libmalloc {
namespace {

using Spans = std::vector<std::pair<uint64_t, uint64_t>>;

Spans spansOf(const std::vector<Range>& ranges) {
  Spans spans;
  for (const Range& range : ranges) spans.emplace_back(range.start.value(), range.size);
  return spans;
}

// Random blocks, in each kind of map. Around them lie stale entries, as in a region's unused ends.
struct RandomBlocks {
  RandomBlocks(unsigned seed, unsigned wordSize) {
    std::mt19937_64 random(seed);
    units = {Address(0x1000), 16, random() % 130, 130 + (random() % 300)};
    std::ranges::generate(pairs, [&] { return static_cast<uint8_t>(random()); });
    const auto setBit = [&](uint64_t unit, unsigned word, bool isSet) {
      const uint64_t bits = uint64_t{8} * wordSize;
      uint8_t& byte = pairs.at((((2 * (unit / bits)) + word) * wordSize) + (unit % bits / 8));
      byte = static_cast<uint8_t>((byte & ~(1U << (unit % 8))) | ((isSet ? 1U : 0U) << (unit % 8)));
    };
    for (uint64_t unit = units.first; unit < units.limit;) {
      const uint64_t length = std::min(1 + (random() % 70), units.limit - unit);
      const bool isInUse = random() % 3 != 0;
      for (uint64_t inside = 0; inside < length; ++inside) setBit(unit + inside, 0, inside == 0);
      setBit(unit, 1, isInUse);
      lengths.at(2 * unit) = static_cast<uint8_t>(length);
      lengths.at((2 * unit) + 1) = isInUse ? 0 : 0x80;
      if (isInUse) inUse.emplace_back(0x1000 + (16 * unit), 16 * length);
      unit += length;
    }
  }

  Units units;
  std::vector<uint8_t> pairs = std::vector<uint8_t>(128);
  std::vector<uint8_t> lengths = std::vector<uint8_t>(1024);
  Spans inUse;
};

TEST(BlockMaps, GiveTheBlocksThatWereWritten) {
  for (unsigned seed = 0; seed < 400; ++seed) {
    const unsigned wordSize = seed % 2 == 0 ? 4 : 8;
    const RandomBlocks blocks(seed, wordSize);
    std::vector<Range> fromPairs;
    std::vector<Range> fromLengths;
    ASSERT_TRUE(readBitPairs(blocks.pairs, wordSize, blocks.units, fromPairs));
    ASSERT_TRUE(readLengths(blocks.lengths, blocks.units, fromLengths));
    ASSERT_EQ(spansOf(fromPairs), blocks.inUse) << seed;
    ASSERT_EQ(spansOf(fromLengths), blocks.inUse) << seed;
  }
}

TEST(BlockMaps, RefuseWhatDoesNotFit) {
  std::vector<Range> found;
  const std::vector<uint8_t> lengths{2, 0, 0, 0, 2, 0, 0, 0};
  EXPECT_TRUE(readLengths(lengths, {Address(), 512, 0, 4}, found));
  EXPECT_FALSE(readLengths(lengths, {Address(), 512, 0, 3}, found));
  EXPECT_FALSE(readLengths(lengths, {Address(), 512, 1, 4}, found));
  EXPECT_FALSE(readLengths(lengths, {Address(), 512, 0, 6}, found));
  EXPECT_TRUE(readBitPairs(lengths, 4, {Address(), 16, 0, 32}, found));
  EXPECT_FALSE(readBitPairs(lengths, 4, {Address(), 16, 0, 33}, found));
  EXPECT_FALSE(readBitPairs(lengths, 4, {Address(), 16, 9, 8}, found));
}

TEST(Ranges, BehaveAsSetsOfBits) {
  const auto rangesOf = [](uint64_t bits) {
    std::vector<Range> ranges;
    for (uint64_t bit = 0; bit < 64; ++bit) {
      if (((bits >> bit) & 1) == 0) continue;
      if (ranges.empty() || ranges.back().end() != Address(bit)) ranges.push_back({Address(bit), 0});
      ++ranges.back().size;
    }
    return ranges;
  };
  for (unsigned seed = 0; seed < 400; ++seed) {
    std::mt19937_64 random(seed);
    const uint64_t some = random();
    const uint64_t others = random();
    ASSERT_EQ(spansOf(without(rangesOf(some), rangesOf(others))), spansOf(rangesOf(some & ~others)));
    ASSERT_EQ(spansOf(overlapOf(rangesOf(some), rangesOf(others))), spansOf(rangesOf(some & others)));
  }
}

}  // namespace
}  // namespace objc_isa::libmalloc
