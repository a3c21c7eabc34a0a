// What a live process's source asks of the debugger, since each request may be a trip to a device.
#include "made_files.h"
#include "runtime-model/process/sources/live_source.h"

namespace objc_isa::made {
namespace {

constexpr uint64_t kLive = 0x600000000, kLiveWindow = 0x4000;
using Trips = std::vector<std::pair<uint64_t, uint64_t>>;  // The offset from kLive, and the size.

// Its memory is one range of zeros.
class LiveReads : public testing::Test, public Debugger {
protected:
  LiveReads() { stopped.triple = "arm64-apple-ios"; }

  DebuggerState state() override { return stopped; }
  std::vector<DebuggedImage> images() override {
    ++asked["images"];
    return {{"/made/Lib", "", {}, Address(kLive)}};
  }
  std::optional<KnownPlace> placeOf(Address /*address*/) override {
    ++asked["place"];
    return place;
  }
  std::optional<Address> findSymbol(Address image, std::string_view /*name*/) override { return image + 0x100; }
  std::vector<Region> regions() override {
    ++asked["regions"];
    return {{mapped}};
  }
  std::optional<Extent> extentAt(Address address) override {
    ++asked["extent"];
    if (!knowsExtents) return std::nullopt;
    return mapped.contains(address) ? Extent{mapped, true} : Extent{{address, 1 << 20}, false};
  }
  std::optional<size_t> read(Address address, std::span<uint8_t> into) override {
    trips.emplace_back(address.value() - kLive, into.size());
    if (!isLinked) return std::nullopt;
    if (failures-- > 0 || !readable.contains(address)) return 0;
    return std::min<uint64_t>(into.size(), readable.end() - address);
  }
  std::optional<uint64_t> registerValue(std::optional<size_t> /*thread*/, std::string_view name) override {
    return name == "x0" ? std::optional(x0) : std::nullopt;
  }
  std::optional<Variable> variable(std::string_view /*path*/) override { return std::nullopt; }
  std::string runTo(std::span<const Address> /*addresses*/) override { return {}; }
  std::optional<uint64_t> breakAt(Address /*address*/, const ReceiverFilter* /*filter*/) override { return {}; }
  bool isInterrupted() override { return wasInterrupted; }
  void showStatus(std::string_view /*text*/) override {}

  // As each command does.
  void open() { source = *openLiveSource(*this, stopped, memo.atStop); }
  bool has(uint64_t offset) const {
    return source->chunkAt(Address(kLive + offset), 8).contains(Address(kLive + offset));
  }
  Trips newTrips() { return std::exchange(trips, {}); }

  DebuggerState stopped;
  DebuggerMemo memo;
  Range mapped{Address(kLive), 1 << 20}, readable = mapped;
  std::optional<KnownPlace> place;
  uint64_t x0 = 1;
  int failures = 0;
  bool isLinked = true, knowsExtents = true, wasInterrupted = false;
  Trips trips;
  std::map<std::string, int> asked;
  std::unique_ptr<Source> source;
};

TEST_F(LiveReads, ImagesAndRegionsAreAskedForOnceAtEachStop) {
  for (const char* stop : {"first", "first", "second"}) {
    stopped.stop = stop;
    open();
    EXPECT_EQ(source->info().images.size(), 1U);
    EXPECT_EQ(source->regions().size(), 1U);
  }
  EXPECT_EQ(asked, (std::map<std::string, int>{{"images", 2}, {"regions", 2}}));
  EXPECT_EQ(trips, Trips{});
}

TEST_F(LiveReads, AnotherSystemsDebuggerKnowsNothingOfImages) {
  stopped.triple = "x86_64-unknown-linux";
  open();
  EXPECT_TRUE(source->info().images.empty());
  EXPECT_EQ(source->placeOf(Address(kLive)), nullptr);
  EXPECT_TRUE(asked.empty());
}

TEST_F(LiveReads, EachAddressIsPlacedOnceAndOnlyTheFirstThousand) {
  place = KnownPlace{Address(kLive), "work"};
  open();
  for (uint64_t offset = 0; offset < 1024; ++offset) source->placeOf(Address(kLive + offset));
  EXPECT_NE(source->placeOf(Address(kLive)), nullptr);
  EXPECT_EQ(source->placeOf(Address(kLive + 1024)), nullptr);
  EXPECT_EQ(asked["place"], 1024);
}

TEST_F(LiveReads, ACategorysMethodIsNotFoundUnderItsClassesName) {
  place = KnownPlace{Address(kLive), "-[Zoo(Night) feed]"};
  open();
  EXPECT_FALSE(source->findSymbol(Address(kLive), "-[Zoo feed]"));
  EXPECT_TRUE(source->findSymbol(Address(kLive), "-[Zoo(Night) feed]"));
  EXPECT_TRUE(source->findSymbol(Address(kLive), "an_alias"));
}

TEST_F(LiveReads, OneTripBringsAWindowAndAWalkReadsAhead) {
  open();
  EXPECT_TRUE(has(0x2008) && has(0) && has(0x3ff8));
  EXPECT_EQ(newTrips(), (Trips{{0, kLiveWindow}}));
  EXPECT_TRUE(has(kLiveWindow + 8));
  EXPECT_EQ(newTrips(), (Trips{{kLiveWindow, 2 * kLiveWindow}}));
  EXPECT_EQ(asked["extent"], 0);
  EXPECT_EQ(source->caveats(), Texts{});
}

TEST_F(LiveReads, NeighboursShareAPacketAndALoneWindowWaits) {
  open();
  has(0x80000);
  newTrips();
  std::vector<Address> addresses;
  for (const uint64_t offset : {0x8, 0x8008, 0xc008, 0x10008, 0x40000, 0x80000, 0x84000})
    addresses.emplace_back(kLive + offset);
  source->prefetch(addresses);
  EXPECT_EQ(trips, (Trips{{0, 3 * kLiveWindow}, {0xc000, 2 * kLiveWindow}}));
}

TEST_F(LiveReads, AHoleIsAskedAboutOnce) {
  open();
  EXPECT_FALSE(has(0x200000) || has(0x200008) || has(0x280000));
  EXPECT_EQ(trips, (Trips{{0x200000, kLiveWindow}}));
  EXPECT_EQ(asked["extent"], 1);
  EXPECT_FALSE(source->isLost(Address(kLive + 0x200000)));
}

TEST_F(LiveReads, OnceTheRegionsAreListedAHoleCostsNothing) {
  open();
  source->regions();
  EXPECT_FALSE(has(0x200000));
  EXPECT_EQ(trips, Trips{});
  EXPECT_EQ(asked["extent"], 0);
  EXPECT_TRUE(has(0));
}

TEST_F(LiveReads, NoProcessHasMemoryAtNilOrAboveItsAddressSpace) {
  knowsExtents = false;
  open();
  for (const Address address : {Address(8), Address(0x800000000000)}) {
    EXPECT_FALSE(source->chunkAt(address, 8).contains(address));
    EXPECT_FALSE(source->isLost(address));
  }
}

TEST_F(LiveReads, AReadThatFailsForAMomentIsTriedAgain) {
  failures = 2;
  open();
  EXPECT_TRUE(has(0x1008));
  EXPECT_EQ(trips, (Trips{{0, kLiveWindow}, {0x1000, 0x1000}, {0x1000, 0x1000}}));
  EXPECT_EQ(source->caveats(), Texts{});
}

TEST_F(LiveReads, AMappedPageThatCannotBeReadIsLostAndLeftAlone) {
  readable = {};
  open();
  EXPECT_FALSE(has(0x1008));
  newTrips();
  EXPECT_FALSE(has(0x1010));
  EXPECT_EQ(trips, Trips{});
  EXPECT_EQ(source->caveats(),
            Texts{"the debugger could not read some memory that may be mapped, first at 0x600001000"});
  EXPECT_NO_THROW(has(0x10000) || has(0x20000));
}

TEST_F(LiveReads, AnImageThatCannotBeReadInTwoWindowsEndsTheCommand) {
  readable = {};
  place = KnownPlace{Address(kLive), ""};
  open();
  EXPECT_FALSE(has(0) || has(0x1000));
  EXPECT_THROW(has(kLiveWindow), SourceFailure);
}

TEST_F(LiveReads, ACoreLosesNothingAndMayStartInsideAPage) {
  stopped.isCore = true;
  readable = {Address(kLive + 0x100), 0x100};
  open();
  EXPECT_TRUE(has(0x100));
  EXPECT_FALSE(has(0x8000));
  EXPECT_EQ(source->caveats(), Texts{});
}

TEST_F(LiveReads, TheNextCommandAsksOnlyForAsMuchAsThereWas) {
  readable.size = mapped.size = 0x1000;
  for (int command = 0; command < 2; ++command) {
    open();
    EXPECT_TRUE(has(0));
  }
  EXPECT_EQ(trips, (Trips{{0, kLiveWindow}, {0, 0x1000}}));
}

TEST_F(LiveReads, CtrlCAndALostLinkEachEndARead) {
  open();
  wasInterrupted = true;
  EXPECT_THROW(has(0), Interrupted);
  wasInterrupted = isLinked = false;
  EXPECT_THROW(has(0), SourceFailure);
  EXPECT_THROW(source->registerValue(0, "pc"), SourceFailure);
}

// ARM_THREAD_STATE64, in which x0 is 1.
TEST_F(LiveReads, ACoreIsTheDebuggersIfItHadTheSameRegistersAndHasNotChangedSince) {
  const Folder folder;
  Binary core;
  core.type = Binary::kCore;
  core.otherCommands = {blobOf(4, 0, 6, 68, std::array<uint64_t, 34>{1})};
  stopped.coreFile = folder.write("core", core.bytes()).string();
  stopped.threadCount = 1;
  const auto isDebuggers = [&](const char* identity) {
    stopped.identity = identity;
    const auto process = Process::open(stopped.coreFile);
    return process && checkIsDebuggersCore((*process)->source(), *this, stopped, memo);
  };
  EXPECT_TRUE(isDebuggers("first"));
  fs::resize_file(stopped.coreFile, 1 << 16);
  EXPECT_FALSE(isDebuggers("first"));
  x0 = 2;
  EXPECT_FALSE(isDebuggers("second"));
}

}  // namespace
}  // namespace objc_isa::made
