// What a debugger's silences mean, and what a breakpoint does when it cannot tell.
#include <gtest/gtest.h>

#include "runtime-model/analysis/dispatch/receiver_filter.h"
#include "runtime-model/process/sources/live_source.h"

namespace objc_isa {
namespace {

// It has no memory and no registers.
class SilentDebugger final : public Debugger {
public:
  DebuggerState state() override { return stopped; }
  std::vector<DebuggedImage> images() override { return {}; }
  std::optional<KnownPlace> placeOf(Address /*address*/) override { return std::nullopt; }
  std::optional<Address> findSymbol(Address /*image*/, std::string_view /*name*/) override { return std::nullopt; }
  std::vector<Region> regions() override { return {}; }
  std::optional<Extent> extentAt(Address /*address*/) override { return extent; }
  std::optional<size_t> read(Address /*address*/, std::span<uint8_t> /*into*/) override {
    ++reads;
    return isLinked ? std::optional<size_t>(0) : std::nullopt;
  }
  std::optional<uint64_t> registerValue(std::optional<size_t> /*thread*/, std::string_view /*name*/) override {
    return std::nullopt;
  }
  std::optional<Variable> variable(std::string_view /*path*/) override { return std::nullopt; }
  std::string runTo(std::span<const Address> /*addresses*/) override { return {}; }
  std::optional<uint64_t> breakAt(Address /*address*/, const ReceiverFilter* /*filter*/) override { return {}; }
  bool isInterrupted() override { return false; }
  void showStatus(std::string_view /*text*/) override {}

  OrError<std::unique_ptr<Source>> open(std::string triple = "arm64-apple-ios") {
    stopped.triple = std::move(triple);
    return openLiveSource(*this, stopped, memo.atStop);
  }

  DebuggerState stopped;
  DebuggerMemo memo;
  std::optional<Extent> extent;
  bool isLinked = true;
  unsigned reads = 0;
};

constexpr Address kAsked{0x7000000000};

TEST(DebuggerLink, NoRegionsOrNoStackPointerIsAnErrorOnlyIfTheLinkIsLost) {
  SilentDebugger debugger;
  const auto source = debugger.open();
  EXPECT_TRUE((*source)->regions().empty());
  EXPECT_FALSE((*source)->registerValue(0, "sp"));
  debugger.isLinked = false;
  EXPECT_THROW((*source)->regions(), SourceFailure);
  EXPECT_THROW((*source)->registerValue(0, "sp"), SourceFailure);
  EXPECT_FALSE((*source)->registerValue(0, "far"));
}

// LLDB drops an address's top bits, and answers for the address that is left.
TEST(DebuggerLink, AnAnswerAboutAnotherAddressMeansAHole) {
  SilentDebugger debugger;
  debugger.extent = Extent{{Address(0x4000), 0x4000}, true};
  const auto source = debugger.open();
  EXPECT_FALSE((*source)->chunkAt(kAsked, 8).contains(kAsked));
  EXPECT_FALSE((*source)->isLost(kAsked));
}

// A core may have left out what the process had, and a capture holds parts of pages.
TEST(DebuggerLink, OnlyALiveProcessIsBelievedAboutItsHoles) {
  for (const bool isCore : {false, true}) {
    SilentDebugger debugger;
    debugger.stopped.isCore = isCore;
    debugger.extent = Extent{{kAsked, 1 << 20}, false};
    const auto source = debugger.open();
    (*source)->chunkAt(kAsked, 8);
    debugger.reads = 0;
    (*source)->chunkAt(kAsked + 0x80000, 8);
    EXPECT_EQ(debugger.reads != 0, isCore);
  }
}

TEST(DebuggerLink, AnotherCpuIsRefused) { EXPECT_FALSE(SilentDebugger().open("riscv64-unknown-linux")); }

TEST(DebuggerLink, ACoreWithAnotherNumberOfThreadsIsNotTheDebuggers) {
  SilentDebugger debugger;
  const auto core = debugger.open();
  debugger.stopped.coreFile = ".";
  debugger.stopped.threadCount = 1;
  EXPECT_FALSE(checkIsDebuggersCore(**core, debugger, debugger.stopped, debugger.memo));
}

// Every word of memory is an indexed isa or a class that is not the one wanted, and whose superclass is nil.
TEST(Breakpoints, StopUnlessTheReceiverIsKnownToBeAnothers) {
  ReceiverFilter filter;
  filter.ancestor = 0x9000;
  filter.wordSize = 4;
  filter.addressMask = filter.classMask = 0xffffffff;
  filter.indexMask = 0x1fffc;
  const auto receiver = [](const std::string& /*name*/) { return std::optional<uint64_t>(0x5000); };
  const auto readWord = [](uint64_t address) -> std::optional<uint64_t> {
    if (address == 0x8004) return 0;
    return address % 0x1000 == 0 ? 5 : 0x8000;
  };
  EXPECT_TRUE(filter.admits(receiver, readWord));
  filter.indexedClasses = 0x6000;
  EXPECT_FALSE(filter.admits(receiver, readWord));
  EXPECT_TRUE(filter.admits([](const std::string& /*name*/) { return std::nullopt; }, readWord));
}

}  // namespace
}  // namespace objc_isa
