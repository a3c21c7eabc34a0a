// Where `step` stops resuming, and which receivers `break` stops for.
#include <gtest/gtest.h>

#include <map>

#include "decoder/objc/releases.h"
#include "runtime-model/analysis/dispatch/receiver_filter.h"
#include "runtime-model/analysis/dispatch/step.h"

namespace objc_isa {
namespace {

constexpr uint64_t kSteppedImp = 0x4000;
constexpr uint64_t kSteppedReturn = 0x5000;
constexpr uint64_t kSteppedReceiver = 0x6000;
constexpr uint64_t kSteppedStack = 0x7000;

struct ScriptedStop {
  uint64_t pc = kSteppedImp, sp = kSteppedStack, x0 = kSteppedReceiver;
};

// Each resume comes to the next stop, and the process exits after the last.
class ScriptedStops final : public Debugger {
public:
  explicit ScriptedStops(std::vector<ScriptedStop> stops) : stops_(std::move(stops)) {}

  DebuggerState state() override {
    DebuggerState state;
    if (resumes <= stops_.size()) state.process = DebuggerState::Process::Stopped;
    return state;
  }
  std::optional<uint64_t> registerValue(std::optional<size_t> /*thread*/, std::string_view name) override {
    const ScriptedStop& stop = stops_.at(resumes - 1);
    if (name == "pc") return stop.pc;
    return name == "sp" ? stop.sp : stop.x0;
  }
  std::string runTo(std::span<const Address> addresses) override {
    breakpoints.assign(addresses.begin(), addresses.end());
    ++resumes;
    return problem;
  }
  std::vector<DebuggedImage> images() override { return {}; }
  std::optional<KnownPlace> placeOf(Address /*address*/) override { return std::nullopt; }
  std::optional<Address> findSymbol(Address /*image*/, std::string_view /*name*/) override { return std::nullopt; }
  std::vector<Region> regions() override { return {}; }
  std::optional<Extent> extentAt(Address /*address*/) override { return std::nullopt; }
  std::optional<size_t> read(Address /*address*/, std::span<uint8_t> /*into*/) override { return 0; }
  std::optional<Variable> variable(std::string_view /*path*/) override { return std::nullopt; }
  std::optional<uint64_t> breakAt(Address /*address*/, const ReceiverFilter* /*filter*/) override { return {}; }
  bool isInterrupted() override { return false; }
  void showStatus(std::string_view /*text*/) override {}

  OrError<Arrival> step(bool isUnderWay) {
    StoppedSend stopped;
    stopped.send.receiver.word = kSteppedReceiver;
    if (isUnderWay) {
      stopped.where = "inside objc_msgSend";
      stopped.returnAddress = Address(kSteppedReturn);
      stopped.stackAtEntry = kSteppedStack;
    }
    return runToMethod(*this, makeAbi({}, {951, 1}), stopped, Address(kSteppedImp));
  }

  size_t resumes = 0;
  std::vector<Address> breakpoints;
  std::string problem;

private:
  std::vector<ScriptedStop> stops_;
};

TEST(Stepping, ItPassesOverTheSendsThatThisOneSetsOff) {
  constexpr uint64_t kDeeper = kSteppedStack - 0x100;
  const std::vector<std::pair<std::vector<ScriptedStop>, Arrival::Kind>> runs{
      {{{}}, Arrival::Kind::Predicted},
      {{{.x0 = 0x6010}, {.sp = kDeeper}, {.pc = kSteppedReturn, .sp = kDeeper}, {}}, Arrival::Kind::Predicted},
      {{{.pc = kSteppedReturn}}, Arrival::Kind::Returned},
      {{{.pc = 0x9000}}, Arrival::Kind::Elsewhere},
  };
  for (const auto& [stops, kind] : runs) {
    ScriptedStops debugger(stops);
    const Arrival arrival = debugger.step(true).valueOr({});
    EXPECT_EQ(std::tuple(arrival.kind, arrival.pc, debugger.resumes),
              std::tuple(kind, std::optional(Address(stops.back().pc)), stops.size()));
    EXPECT_EQ(debugger.breakpoints, (std::vector{Address(kSteppedImp), Address(kSteppedReturn)}));
  }
}

TEST(Stepping, ANamedSendArrivesInAnyFrame) {
  ScriptedStops debugger({{.x0 = 0x6010}, {}});
  EXPECT_EQ(debugger.step(false).valueOr({}).kind, Arrival::Kind::Predicted);
  EXPECT_EQ(debugger.resumes, 2U);
  EXPECT_EQ(debugger.breakpoints, std::vector{Address(kSteppedImp)});
}

TEST(Stepping, AnExitIsAnArrivalNowhereAndARefusalIsAnError) {
  ScriptedStops debugger({});
  EXPECT_EQ(debugger.step(true).valueOr({Arrival::Kind::Returned, Address()}).pc, std::nullopt);
  debugger.problem = "no breakpoint";
  EXPECT_EQ(debugger.step(true).failure().message, "cannot run to 0x4000: no breakpoint");
}

// Son at 0x200 inherits from Father at 0x100, and Child at 0x300 from Son.
TEST(BreakpointFilters, OnlyAReceiverThatIsCertainlyAnothersIsPassedOver) {
  ReceiverFilter filter;
  filter.ancestor = 0x200;
  filter.addressMask = UINT64_MAX;
  filter.classMask = 0xff8;
  filter.taggedMask = 1;
  filter.otherTags = {{0xf, 0x3}};
  const std::map<uint64_t, uint64_t> memory{{0x108, 0},    {0x208, 0x100}, {0x308, 0x200}, {0x10, 0x101},
                                            {0x20, 0x301}, {0x30, 0x400},  {0x40, 0}};
  const auto readWord = [&](uint64_t at) { return memory.contains(at) ? std::optional(memory.at(at)) : std::nullopt; };
  const std::vector<std::pair<uint64_t, bool>> receivers{{0x10, false}, {0x20, true},  {0x30, true}, {0x40, true},
                                                         {0x50, true},  {0x13, false}, {0x15, true}};
  for (const auto& receiver : receivers) {
    const auto readRegister = [&](const std::string& /*name*/) { return std::optional(receiver.first); };
    EXPECT_EQ(filter.admits(readRegister, readWord), receiver.second) << receiver.first;
  }
}

}  // namespace
}  // namespace objc_isa
