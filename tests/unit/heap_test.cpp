#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "decoder/objc/layout_strings.h"
#include "decoder/objc/typed_value.h"
#include "decoder/objc/word_filters.h"
#include "runtime-model/analysis/heap/block_index.h"
#include "seeded.h"

namespace objc_isa {
namespace {

TEST(WordFilters, FindLowWordsAgreesWithAPlainLoop) {
  auto random = seededRandom();
  for (int round = 0; round < 200; ++round) {
    std::vector<uint8_t> bytes;
    std::vector<size_t> expected;
    for (uint64_t count = random() % 700; count != 0; --count) {
      const auto value = static_cast<uint32_t>(0xfffffff0 + (random() % 100));
      if (value - 0xfffffff7 < 20) expected.push_back(bytes.size());
      append(bytes, value);
    }
    EXPECT_EQ(findLowWords(bytes, 0xfffffff7, 20), expected);
  }
}

TEST(WordFilters, IsaFilterPassesEveryKeyAndFewOthers) {
  auto random = seededRandom();
  constexpr uint64_t kMask = 0x7ffffffffff8;
  std::vector<uint64_t> keys(300);
  for (uint64_t& key : keys) key = random() & kMask;
  const IsaFilter filter(keys, kMask);
  for (size_t round = 0; round < 500; ++round) {
    std::vector<uint8_t> bytes;
    uint64_t planted = 0;
    for (size_t quantum = 0; quantum < std::min<size_t>(round, 64); ++quantum) {
      const bool isKey = random() % 4 == 0;
      planted |= uint64_t{isKey ? 1U : 0U} << quantum;
      append(bytes, isKey ? keys[random() % keys.size()] | (random() & ~kMask) : random());
      append(bytes, keys.front());
    }
    const uint64_t passed = filter.pass(bytes);
    EXPECT_EQ(passed & planted, planted);
    EXPECT_LE(std::popcount(passed & ~planted), 5);
  }
}

TEST(WordFilters, IsaFilterStopsSmallNumbersWhereverTheClassesAre) {
  auto random = seededRandom();
  std::vector<uint8_t> numbers;
  while (numbers.size() < IsaFilter::kBlockSize) append(numbers, random() % 60000);
  for (const uint64_t cls : {0x100008000U, 0x110000040U, 0x1ee001230U, 0x7ff840000010U})
    EXPECT_EQ(IsaFilter(std::vector{cls}, 0x7ffffffffff8).pass(numbers), 0U) << cls;
}

// As clang emits them for arm64.
TEST(LayoutStrings, BlockLayoutsAreClangs) {
  EXPECT_EQ(inlineBlockLayout(0x111, 8),
            (std::vector<BlockCapture>{{0, Ownership::Strong}, {8, Ownership::Strong, true}, {16, Ownership::Weak}}));
  EXPECT_EQ(blockLayout("\x31\x50\x60", 8),
            (std::vector<BlockCapture>{
                {0, Ownership::Strong}, {8, Ownership::Strong}, {16, Ownership::Weak}, {24, Ownership::Unretained}}));
  EXPECT_EQ(blockLayout("\xb0", 8), std::nullopt);
  EXPECT_EQ(ivarLayoutWords("\x12\xf0\x11"), (std::vector<uint32_t>{1, 2, 19}));
}

TEST(TypedValues, AStructIsLaidOutAsTheCompilerDoes) {
  struct Sample {
    char letter;
    unsigned low : 3;
    unsigned high : 30;
    double real;
    std::array<int16_t, 3> shorts;
  };
  const Sample sample{'a', 5, 1234567, 2.5, {1, -2, 3}};
  std::vector<uint8_t> bytes;
  append(bytes, sample);
  const Type type = *parseType("{Sample=cb3b30d[3s]}");
  const TypedValue value = decodeValue(type, bytes, 8);
  ASSERT_EQ(value.parts.size(), 5U);
  EXPECT_EQ(value.parts[1].bits, 5U);
  EXPECT_EQ(value.parts[2].bits, 1234567U);
  EXPECT_EQ(value.parts[3].asReal(), 2.5);
  EXPECT_EQ(value.parts[4].parts[1].asSigned(), -2);
  bytes.pop_back();
  EXPECT_EQ(decodeValue(type, bytes, 8).kind, TypedValue::Kind::Opaque);
}

constexpr size_t kGraphSize = 12;
constexpr size_t kNoPath = 1000;
using Distances = std::array<std::array<size_t, kGraphSize>, kGraphSize>;

// The length of the shortest path of one edge or more, by Floyd and Warshall.
Distances distancesIn(const Digraph& graph) {
  Distances distance{};
  for (NodeId from = 0; from < kGraphSize; ++from) {
    distance[from].fill(kNoPath);
    for (const NodeId to : graph.successors(from)) distance[from][to] = 1;
  }
  for (size_t via = 0; via < kGraphSize; ++via) {
    for (auto& row : distance) {
      for (size_t to = 0; to < kGraphSize; ++to) row[to] = std::min(row[to], row[via] + distance[via][to]);
    }
  }
  return distance;
}

TEST(Digraph, SearchesAgreeWithAllPairsDistances) {
  auto random = seededRandom();
  for (int round = 0; round < 500; ++round) {
    Digraph graph;
    for (size_t node = 0; node < kGraphSize; ++node, graph.endNode()) {
      for (uint64_t edges = random() % 3; edges != 0; --edges)
        graph.addEdge(static_cast<NodeId>(random() % kGraphSize));
    }
    const Distances distance = distancesIn(graph);
    std::vector<std::array<size_t, 3>> expected;
    for (size_t node = 0; node < kGraphSize; ++node) {
      std::vector<size_t> peers;
      for (size_t other = 0; other < kGraphSize; ++other) {
        if (distance[node][other] + distance[other][node] < kNoPath) peers.push_back(other);
      }
      if (!peers.empty() && peers.front() == node) expected.push_back({node, distance[node][node], peers.size()});
    }
    std::vector<std::array<size_t, 3>> found;
    for (const GraphCycle& cycle : findCycles(graph, [](uint64_t) {}))
      found.push_back({cycle.nodes.front(), cycle.nodes.size(), cycle.componentSize});
    EXPECT_EQ(found, expected);
    const size_t steps = shortestPath(graph, std::array<NodeId, 1>{0}, 1, [](uint64_t) {}).size();
    EXPECT_EQ(steps, distance[0][1] < kNoPath ? distance[0][1] + 1 : 0);
  }
}

TEST(Digraph, OwnersAreTheComponentsThatNothingLeadsTo) {
  auto random = seededRandom();
  for (int round = 0; round < 200; ++round) {
    const size_t size = 1 + (random() % 12);
    Digraph graph;
    for (size_t node = 0; node < size; ++node) {
      for (uint64_t edges = random() % 3; edges != 0; --edges) graph.addEdge(static_cast<NodeId>(random() % size));
      graph.endNode();
    }
    const auto leadsTo = [&](NodeId from, NodeId to) {
      return !shortestPath(graph, std::array{from}, to, [](uint64_t) {}).empty();
    };
    const Owners owners = findOwners(graph, [](uint64_t) {});
    std::vector<uint8_t> flags(size);
    const auto source = static_cast<NodeId>(random() % size);
    flags[source] = 1;
    spread(graph, flags, [](uint64_t) {});
    for (NodeId node = 0; node < size; ++node) {
      EXPECT_EQ(flags[node] != 0, leadsTo(source, node));
      EXPECT_TRUE(leadsTo(owners.ownerOf[node], node));
      EXPECT_TRUE(owners.isAtTop[owners.ownerOf[node]]);
      bool isAtTop = true;
      for (NodeId other = 0; other < size; ++other) isAtTop &= !leadsTo(other, node) || leadsTo(node, other);
      EXPECT_EQ(owners.isAtTop[node], isAtTop);
    }
  }
}

// Large enough for the search to take shortcuts. They must not lead into the list's first part, or into the rings.
TEST(Digraph, SpreadsAlongAScatteredListAndNoFurther) {
  constexpr size_t kSize = 200'000;
  constexpr size_t kFirstKept = 20'000;
  constexpr size_t kFirstInRing = 150'000;
  std::vector<NodeId> order(kSize);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, seededRandom());
  std::vector<std::vector<NodeId>> successors(kSize);
  std::vector<uint8_t> expected(kSize);
  for (size_t place = 0; place < kSize; ++place) {
    std::vector<NodeId>& from = successors[order[place]];
    if (place >= kFirstInRing) from = {order[place - (place % 1000) + ((place + 1) % 1000)], order[place - 100'000]};
    if (place + 1 < kFirstInRing) from = {order[place + 1]};
    expected[order[place]] = place >= kFirstKept && place < kFirstInRing ? 1 : 0;
  }
  Digraph graph;
  for (const std::vector<NodeId>& from : successors) {
    for (const NodeId to : from) graph.addEdge(to);
    graph.endNode();
  }
  std::vector<uint8_t> flags(kSize);
  flags[order[kFirstKept]] = 1;
  spread(graph, flags, [](uint64_t) {});
  EXPECT_TRUE(flags == expected);
}

TEST(BlockIndex, AgreesWithASearchOfTheBlocks) {
  auto random = seededRandom();
  std::vector<HeapBlock> blocks;
  Address next(0x280000000);
  for (int count = 0; count < 500; ++count) {
    next = next + (16 * (random() % 8 == 0 ? random() % 20000 : random() % 3));
    blocks.push_back({next, static_cast<uint32_t>(1 + (random() % (random() % 16 == 0 ? 20000 : 6)))});
    next = next + blocks.back().size();
  }
  const BlockIndex index(blocks);
  for (int round = 0; round < 20000; ++round) {
    const HeapBlock& near = blocks[random() % blocks.size()];
    const Address address = near.address + (round % 2 == 0 ? near.size() : 0) + (8 * (random() % 9)) - 32;
    const auto want =
        std::ranges::find_if(blocks, [&](const HeapBlock& each) { return address - each.address < each.size(); });
    const auto got = index.find(address);
    ASSERT_EQ(got.has_value(), want != blocks.end());
    if (!got) continue;
    EXPECT_EQ(got->block, want - blocks.begin());
    EXPECT_EQ(got->isStart, address == want->address);
  }
}

}  // namespace
}  // namespace objc_isa
