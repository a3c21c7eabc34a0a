// What the heap's searches ask of a device, how they bear its gaps, and that Ctrl-C can stop each.
#include <gtest/gtest.h>

#include <cstring>
#include <set>

#include "decoder/support/ranges.h"
#include "model/fake_heap.h"
#include "runtime-model/analysis/heap/leaks.h"
#include "runtime-model/analysis/heap/pools.h"
#include "runtime-model/analysis/heap/referrers.h"
#include "runtime-model/analysis/heap/swizzles.h"
#include "runtime-model/objc/opened_runtime.h"
#include "runtime-model/objects/liveness.h"
#include "runtime-model/objects/object_view.h"
#include "runtime-model/objects/observers.h"

namespace objc_isa {
namespace {

using fake::Word;

constexpr Word kCablePage = 16384;

// It sends just the pages that are asked for, and counts a trip for each request that needs a new one.
class PagedDevice final : public Source {
public:
  explicit PagedDevice(const std::vector<fake::Segment*>& all) : segments(all) {}

  const SourceInfo& info() const override { return about; }

  Chunk chunkAt(Address address, uint64_t wanted) const override {
    const Word first = address.alignedDown(kCablePage).value();
    const Word end = alignUp(address.value() + std::max<uint64_t>(wanted, 1), kCablePage);
    const size_t known = pages.size();
    for (Word page = first; page < end; page += kCablePage) pages.insert(page);
    trips += pages.size() != known ? 1 : 0;
    for (const fake::Segment* each : segments) {
      if (each->isSaved && address.value() - each->start < each->bytes.size())
        return {Address(first), clamp(each->bytes, first - each->start, end - first)};
    }
    return {};
  }

  std::vector<Region> regions() const override {
    std::vector<Region> regions;
    for (const fake::Segment* each : segments) {
      Region& region = regions.emplace_back(Region{{Address(each->start), each->bytes.size()}, each->isWritable});
      if (cleanSegment == each) region.dirty.emplace();
    }
    return regions;
  }

  std::vector<fake::Segment*> segments;
  SourceInfo about;
  const fake::Segment* cleanSegment = nullptr;
  mutable std::set<Word> pages;
  mutable size_t trips = 0;
};

struct HeapOnADevice : testing::Test {
  fake::Segment& addSegment(Word start, Word size) {
    return added.emplace_back(fake::Segment{start, std::vector<uint8_t>(size), true});
  }

  static void put(fake::Segment& segment, Word offset, const std::vector<Word>& words) {
    std::memcpy(&segment.bytes.at(offset), words.data(), 8 * words.size());
  }

  fake::Segment& addZone() {
    fake::Segment& zone = addSegment(0x7100000000, 2 * kCablePage);
    process.put(process.zoneList + 8, zone.start);
    process.put(process.app.exports.at("_malloc_num_zones"), 2);
    return zone;
  }

  // nanov2_zone.h. Its first pages after the arena's record have 16-byte blocks, of which the first alone is free.
  fake::Segment& addNanoPages(Word count) {
    fake::Segment& arena = addSegment(0x500000000000, (count + 1) * kCablePage);
    put(addZone(), 28704, {process.zone, 0, arena.start, arena.start + (64 << 20)});
    for (Word page = 1; page <= count; ++page) {
      put(arena, 256 * page, {1});
      put(arena, page * kCablePage, {arena.start + (page * kCablePage), 0x7fb});
    }
    return arena;
  }

  // pgm_malloc.c. Each slot has a block of 16 bytes in use, in every other page.
  fake::Segment& addGuardedBlocks(Word count, Word pages) {
    fake::Segment& slots = addSegment(0x7200000000, alignUp(8 * count, kCablePage));
    put(slots, 0, std::vector<Word>(count, 1 | (Word{16} << 32)));
    put(addZone(), 200,
        {process.zone, count, 0, 0, 0, 0, pages, pages + (((2 * count) + 1) * kCablePage), 0, 0, slots.start});
    return slots;
  }

  // A cache that holds libobjc, and so its globals.
  void addSharedCache() {
    process.sharedCache = {0x180000000 + process.libobjc.slide, std::vector<uint8_t>(kCablePage)};
    process.sharedCache.addText("dyld_v1  arm64e");
    put(process.sharedCache, 0x10, {0x100 | (Word{1} << 32)});
    put(process.sharedCache, 0x100, {0x180000000, 0x20000000});
  }

  const Runtime& attach() {
    std::vector<fake::Segment*> segments = process.segments();
    for (fake::Segment& each : added) segments.push_back(&each);
    std::ranges::sort(segments, {}, &fake::Segment::start);
    auto source = std::make_unique<PagedDevice>(segments);
    device = source.get();
    device->about.cpu = Cpu::Arm64e;
    device->about.isRemote = isRemote;
    for (fake::Image* image : {&process.app, &process.libobjc}) {
      image->link(false);
      device->about.images.emplace_back().path = image->path;
      device->about.images.back().address = Address(image->text.start);
    }
    const auto listener = [this](std::string_view task, uint64_t, uint64_t) { tasks.emplace(task); };
    opened = std::move(*OpenedRuntime::in(Process::open(std::move(source), {}, listener), {}));
    return opened->runtime;
  }

  static libmalloc::Walk walk(const Runtime& runtime, libmalloc::WalkOptions options = {}) {
    return zonesOf(runtime).forEachBlock([](size_t, const auto&, auto) {}, options);
  }

  fake::HeapProcess process;
  std::deque<fake::Segment> added;
  bool isRemote = true;
  PagedDevice* device = nullptr;
  std::multiset<std::string> tasks;
  std::unique_ptr<OpenedRuntime> opened;
};

TEST_F(HeapOnADevice, NeighbouringFreeListsComeInOneTrip) {
  addNanoPages(40);
  const Runtime& runtime = attach();
  const size_t before = device->trips;
  EXPECT_EQ(walk(runtime).soundExtents, 41U);
  EXPECT_LT(device->trips - before, 20U);
}

TEST_F(HeapOnADevice, ACoreIsReadNoFurtherThanItsRecords) {
  isRemote = false;
  EXPECT_TRUE(zonesOf(attach()).areKnown());
  EXPECT_FALSE(device->pages.contains(process.zone + kCablePage));
}

TEST_F(HeapOnADevice, ASearchForLargeBlocksLeavesSmallOnesUnread) {
  const fake::Segment& arena = addNanoPages(4);
  walk(attach(), {.leastSize = 4096});
  EXPECT_FALSE(device->pages.contains(arena.start + kCablePage));
}

TEST_F(HeapOnADevice, ASampleIsSpreadOverTheBlocksAlone) {
  addGuardedBlocks(99, 0x700000000000);
  const Runtime& runtime = attach();
  EXPECT_EQ(walk(runtime).soundExtents, 100U);
  EXPECT_EQ(walk(runtime, {.mostExtents = 30}).soundExtents, 25U);
  EXPECT_EQ(walk(runtime, {.mostExtents = 40}).soundExtents, 34U);
}

TEST_F(HeapOnADevice, AChunkThatDoesNotAddUpIsAllThatIsUnaccountedFor) {
  fake::Segment& arena = addNanoPages(3);
  put(arena, (2 * kCablePage) + 8, {0x7f1});
  const std::vector<Range> accounted = walk(attach()).accounted;
  EXPECT_TRUE(std::ranges::is_sorted(accounted, {}, &Range::start));
  const std::vector<Range> left = without({{Address(arena.start), arena.bytes.size()}}, accounted);
  ASSERT_EQ(left.size(), 1U);
  EXPECT_EQ(left[0].start.value(), arena.start + (2 * kCablePage));
}

TEST_F(HeapOnADevice, OneAddressNeedsOnlyItsOwnRecords) {
  const fake::Segment& upperTable = addSegment(0x7300000000, kCablePage);
  process.put(process.zone + 496, 16);
  process.put(process.zone + 504, upperTable.start);
  constexpr Word kPages = 0x300000000;
  const fake::Segment& slots = addGuardedBlocks(4096, kPages);
  EXPECT_EQ(blockAt(attach(), Address(kPages + kCablePage)).state, Allocation::State::InUse);
  EXPECT_FALSE(device->pages.contains(slots.start + kCablePage));
  EXPECT_FALSE(device->pages.contains(upperTable.start));
}

TEST_F(HeapOnADevice, AGuardZonesPagesMustBeInTheAddressSpace) {
  addGuardedBlocks(1, Word{1} << 50);
  EXPECT_NE(zonesOf(attach()).all().at(1)->allocator(), "guard");
}

TEST_F(HeapOnADevice, AClassInAnImageOrACachedObjectNeedsNoZone) {
  addSharedCache();
  const Runtime& runtime = attach();
  for (const Word word : {process.node.address, process.libobjc.data.start + 0x4000})
    EXPECT_EQ(identify(runtime, word).allocation.state, Allocation::State::NotHeap);
  EXPECT_FALSE(device->pages.contains(process.zone));
}

TEST_F(HeapOnADevice, AnExactCountNeedsNoMapOfMemory) {
  process.addNode();
  const Heap heap(attach());
  EXPECT_EQ(heap.instancesWhere([](const HeapClass&) { return true; }).size(), 1U);
  EXPECT_FALSE(tasks.contains("Mapping memory"));
}

TEST_F(HeapOnADevice, AClassThatCanHaveNoInstanceNeedsNoSearch) {
  const Heap heap(attach());
  EXPECT_TRUE(heap.instancesWhere([](const HeapClass&) { return false; }).empty());
  EXPECT_FALSE(device->pages.contains(process.arena));
}

TEST_F(HeapOnADevice, TheSystemsGlobalsAreReadOnlyAsALastResort) {
  addSharedCache();
  const Word held = process.addNode();
  const Word bySystem = process.addNode();
  process.addGlobal("shared", process.addNode({.next = held}));
  const Word page = process.libobjc.data.start + kCablePage;
  process.put(page, bySystem);
  const Runtime& runtime = attach();
  const Referrers found = findReferrers(Heap(runtime), identify(runtime, held), {});
  EXPECT_EQ(found.pathLength, 2U);
  EXPECT_EQ(std::ranges::count(found.limits, "on a device, the list leaves out the shared cache's globals"), 1);
  EXPECT_FALSE(device->pages.contains(page));
  EXPECT_EQ(findReferrers(Heap(runtime), identify(runtime, bySystem), {}).path.at(0).slot.value(), page);
}

TEST_F(HeapOnADevice, ACoreListsTheSystemsGlobals) {
  isRemote = false;
  addSharedCache();
  const Word object = process.addNode();
  process.libobjc.data.add({object});
  const Runtime& runtime = attach();
  EXPECT_EQ(findReferrers(Heap(runtime), identify(runtime, object), {}).links.size(), 1U);
}

TEST_F(HeapOnADevice, TheSharedCachesDataIsNoHeapEvenOutsideAnImage) {
  process = fake::HeapProcess(fake::Records::None);
  addSharedCache();
  const Address data(addSegment(0x198000000, kCablePage).start);
  EXPECT_EQ(rangeAt(attach().memo<MemoryMap>().heap, data), nullptr);
}

TEST_F(HeapOnADevice, TheSearchForAWeakVariablesHolderFollowsNoPlainPointer) {
  process = fake::HeapProcess(fake::Records::None);
  const Word far = addSegment(0x7000000000, kCablePage).start;
  EXPECT_EQ(nameWeakVariable(attach(), Address(process.stack.add({far, 0}) + 8)), "");
  EXPECT_FALSE(device->pages.contains(far));
}

TEST_F(HeapOnADevice, NilNeedsNoSummary) { EXPECT_EQ(summarize(attach(), 0), ""); }

TEST_F(HeapOnADevice, PoolsAreNotSoughtWhereNoHeapIsListed) {
  process.heap.isWritable = process.stack.isWritable = false;
  EXPECT_TRUE(findPools(attach()).threads.empty());
  EXPECT_FALSE(device->pages.contains(process.arena));
}

TEST_F(HeapOnADevice, SwizzlesReadsNeitherTheHeapNorAnUntouchedClassOfTheCache) {
  addSharedCache();
  const Word methods = addSegment(0x7000000000, kCablePage).start;
  const Word ro = process.libobjc.data.add({0, 8, 0, process.libobjc.text.addText("Cached"), methods, 0, 0, 0, 0});
  process.libobjc.classes = {process.libobjc.data.add({process.node.meta.address, process.root.address, 0, 0, ro})};
  EXPECT_TRUE(findSwizzles(attach(), [](std::string_view) { return true; }, {}).methods.empty());
  EXPECT_FALSE(device->pages.contains(methods));
  EXPECT_FALSE(tasks.contains("Reading classes"));
}

bool hasSentence(const std::vector<std::string>& notes, std::string_view part) {
  return std::ranges::any_of(notes, [&](const std::string& note) { return note.find(part) != std::string::npos; });
}

TEST_F(HeapOnADevice, APageThatIsNotListedAsWrittenMakesLeaksUncertain) {
  process = fake::HeapProcess(fake::Records::None);
  const Runtime& runtime = attach();
  device->cleanSegment = &process.stack;
  const Leaks leaks = *findLeaks(Heap(runtime), 10);
  EXPECT_FALSE(leaks.isCertain);
  EXPECT_TRUE(hasSentence(leaks.notes, "has compressed may hold a reference"));
  EXPECT_TRUE(hasSentence(leaks.notes, "counts are a lower bound"));
}

TEST_F(HeapOnADevice, ARegionThatCannotBeReadMakesLeaksUncertain) {
  process.stack.isSaved = false;
  const Leaks leaks = *findLeaks(Heap(attach()), 10);
  EXPECT_FALSE(leaks.isCertain);
  EXPECT_TRUE(hasSentence(leaks.notes, "could hold a reference cannot be read"));
}

// Ctrl-C stops a search only where it reports its progress.
TEST_F(HeapOnADevice, EachPhaseOfASearchReportsItsProgress) {
  const Word ring = process.addNode();
  process.put(ring + 8, ring);
  EXPECT_EQ(findLeaks(Heap(attach()), 10)->count, 1U);
  for (const char* task : {"Reading classes", "Reading collections", "Following references", "Searching references"})
    EXPECT_TRUE(tasks.contains(task)) << task;
}

TEST_F(HeapOnADevice, ProgressIsNotReportedForEachObject) {
  const Word tail = process.addNode();
  Word head = tail;
  for (int count = 0; count < 100; ++count) {
    head = process.addNode({.next = head});
    const Word lost = process.addNode();
    process.put(lost + 8, lost);
  }
  process.put(tail + 8, head);
  process.addGlobal("list", head);
  const Runtime& runtime = attach();
  const Heap heap(runtime);
  EXPECT_EQ(findLeaks(heap, 10)->count, 100U);
  EXPECT_EQ(findRetainCycles(heap, {Following::Strong, {}, 1000, true}).count, 101U);
  EXPECT_EQ(findReferrers(heap, identify(runtime, tail), {}).pathLength, 101U);
  EXPECT_LT(tasks.count("Searching references"), 50U);
}

TEST(Digraph, ALongSearchReportsItsProgressNowAndThen) {
  constexpr NodeId kLength = 70'000;
  Digraph list;
  for (NodeId node = 1; node <= kLength; ++node, list.endNode()) {
    if (node != kLength) list.addEdge(node);
  }
  std::vector<uint8_t> flags(kLength);
  flags[0] = 1;
  // Each pass over the nodes reports at its start, and again after 65,536 of them.
  const auto reports = [](const auto& search) {
    size_t count = 0;
    search([&](uint64_t) { ++count; });
    return count;
  };
  EXPECT_EQ(reports([&](const GraphProgress& tell) { findCycles(list, tell); }), 4U);
  EXPECT_EQ(reports([&](const GraphProgress& tell) { findOwners(list, tell); }), 4U);
  EXPECT_EQ(reports([&](const GraphProgress& tell) { spread(list, flags, tell); }), 2U);
  EXPECT_EQ(
      reports([&](const GraphProgress& tell) { shortestPath(list, std::array<NodeId, 1>{0}, kLength - 1, tell); }), 1U);
}

}  // namespace
}  // namespace objc_isa
