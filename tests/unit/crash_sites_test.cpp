// Where in the runtime a frame is, whose code it is, and which of the runtime's loads the registers point to.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>

#include "runtime-model/analysis/crash/diagnosis.h"
#include "runtime-model/analysis/crash/faulting_load.h"

namespace objc_isa::crash {
namespace {

constexpr uint64_t kObject = 0x600003a04560, kItsClass = 0x5a3b8e07c810, kItsBucket = 0x7ead00001230;
constexpr uint64_t kNoAddress = 0x4000a3b8e07c810;
const char* const kLibobjc = "libobjc.A.dylib";

Frame frameIn(std::string image, std::string symbol, std::optional<uint64_t> offset = {}, uint64_t address = 0,
              std::optional<uint64_t> imageOffset = {}) {
  return {std::move(image), std::move(symbol), offset, Address(address), imageOffset, ""};
}

struct Crashed : CrashRecord {
  Crashed(std::optional<Cpu> kind, const char* symbol, std::optional<uint64_t> offset, std::optional<uint64_t> fault,
          const std::map<std::string, uint64_t>& values = {}) {
    cpu = kind;
    exception = Exception::BadAccess;
    faultAddress = fault;
    frames = {frameIn(kLibobjc, symbol, offset)};
    for (const auto& [name, held] : values) registers[name].value = held;
  }

  Crashed by(Exception kind) const {
    Crashed copy = *this;
    copy.exception = kind;
    return copy;
  }

  Crashed at(std::vector<uint8_t> code) const {
    Crashed copy = *this;
    copy.instruction = std::move(code);
    return copy;
  }
};

void expectLoads(const std::vector<std::pair<Crashed, std::string>>& rows) {
  constexpr std::array kNames{"unknown", "isa", "class", "bucket", "past the isa"};
  for (const auto& row : rows) {
    const FaultingLoad load = findFaultingLoad(row.first, siteOf(row.first.frames.front()));
    EXPECT_EQ(fmt::format("{}{}{}{}", kNames.at(static_cast<size_t>(load.kind)),
                          load.classRegister.empty() ? "" : fmt::format(" by {}", load.classRegister),
                          load.receiver ? "" : ", no receiver", load.isByOffset ? ", by offset" : ""),
              row.second)
        << "row " << &row - rows.data();
  }
}

TEST(CrashSites, AFrameIsPlacedByItsImageOrElseByItsName) {
  const std::vector<std::pair<Frame, Site>> rows{
      {frameIn(kLibobjc, "objc_msgSend"), Site::Messenger},
      {frameIn("???", "_objc_msgSend"), Site::Messenger},
      {frameIn("Notes", "objc_msgSend"), Site::Outside},
      {frameIn(kLibobjc, "objc_msgSendSuper2"), Site::SuperMessenger},
      {frameIn(kLibobjc, "_objc_msgSend_uncached"), Site::OtherRuntime},
      {frameIn(kLibobjc, "objc_release", 96), Site::FastPath},
      {frameIn(kLibobjc, "objc_release", 100), Site::OtherRuntime},
      {frameIn(kLibobjc, "objc_autoreleasePoolPush"), Site::OtherRuntime},
      {frameIn(kLibobjc, "objc_autoreleasePoolPop"), Site::PoolPop},
      {frameIn(kLibobjc, "search_method_list"), Site::OtherRuntime},
      {frameIn(kLibobjc, ""), Site::Unnamed},
      {frameIn("", "class_addIvar"), Site::OtherRuntime},
      {frameIn("", "-[Importer run]"), Site::Outside},
      {frameIn("", "-[NSObject release]"), Site::Nowhere},
      {frameIn("", ""), Site::Nowhere},
  };
  for (const auto& [frame, site] : rows) EXPECT_EQ(siteOf(frame), site) << describe(frame);
}

TEST(CrashSites, AFrameIsDescribedByWhatIsKnownOfIt) {
  const std::vector<std::pair<Frame, std::string>> rows{
      {frameIn("Notes", "main", 4), "main + 4 (Notes)"},
      {frameIn("Notes", "main"), "main (Notes)"},
      {frameIn("", "main", 4), "main + 4"},
      {frameIn("Notes", "", {}, 0x1040, 0x40), "Notes + 0x40"},
      {frameIn("Notes", ""), "Notes"},
      {frameIn("Notes", "", 4, 0x1040), "0x1040 (Notes)"},
      {frameIn("???", "", {}, 0x1040, 0x40), R"(0x1040 (???))"},
  };
  for (const auto& [frame, text] : rows) EXPECT_EQ(describe(frame), text);
}

TEST(CrashSites, TheAppsCodeIsKnownByItsPathOrElseByItsName) {
  CrashRecord record;
  record.images = {{"Metal", {}, {}, true}, {"WebKit", {}, {}, false}, {"Notes", {Address(0x1000), 0x1000}, {}, {}}};
  const std::vector<std::pair<Frame, std::optional<std::string>>> rows{
      {frameIn("Metal", "draw"), {}},
      {frameIn("WebKit", "draw"), "draw"},
      {frameIn("UIKit", "draw"), {}},
      {frameIn("Plugin", "draw"), "draw"},
      {frameIn("", "-[Importer run]"), "-[Importer run]"},
      {frameIn("", "-[UIView draw]"), {}},
      {frameIn("Notes", "", {}, 0x1040), "Notes + 0x40"},
      {frameIn("Plugin", ""), "Plugin"},
  };
  for (const auto& [frame, name] : rows) {
    record.frames = {frame};
    const Frame* own = firstAppFrame(record, record.frames);
    EXPECT_EQ(own != nullptr ? std::optional(functionOf(record, *own)) : std::nullopt, name) << describe(frame);
  }
}

TEST(CrashLoads, TheAutoreleaseHelpersKeepTheClassWhereTheirArgumentWas) {
  const auto in = [](const char* symbol, std::optional<uint64_t> fault) {
    return Crashed(Cpu::Arm64, symbol, 40, fault, {{"x0", kItsClass}});
  };
  const char* const helper = "objc_autoreleaseReturnValue";
  expectLoads({
      {in(helper, kItsClass + 0x20), "class by x0, no receiver"},
      {in(helper, kItsClass), "isa"},
      {in(helper, kItsClass + 0x30), "past the isa, by offset"},
      {in(helper, {}), "unknown"},
      {{Cpu::Arm64, helper, 40, 0x20}, "unknown, no receiver, by offset"},
      {in("objc_release", kItsClass + 0x20), "past the isa, by offset"},
  });
}

TEST(CrashLoads, TheInstructionDecidesBeforeAnyArithmetic) {
  const std::vector<uint8_t> ldrX5{0xaa, 0x00, 0x40, 0xf9};
  const std::vector<uint8_t> ldrX5Plus16{0xaa, 0x08, 0x40, 0xf9};
  const std::vector<uint8_t> ldrX13{0xaa, 0x01, 0x40, 0xf9};
  const std::vector<uint8_t> ldrX13Plus16{0xaa, 0x09, 0x40, 0xf9};
  const std::vector<uint8_t> ldrX13Plus48{0xaa, 0x19, 0x40, 0xf9};
  const auto sent = [](std::optional<uint64_t> fault, uint64_t x5) {
    return Crashed(Cpu::Arm64, "objc_msgSend", 24, fault,
                   {{"x0", kObject}, {"x5", x5}, {"x13", kItsBucket}, {"x16", kItsClass}});
  };
  expectLoads({
      {sent(kItsClass + 16, kItsClass).at(ldrX5Plus16), "class by x5"},
      {sent(kItsClass + 16, kItsClass), "class by x16"},
      {sent({}, kItsClass).at(ldrX5Plus16), "class by x5"},
      {sent({}, kObject).at(ldrX5), "isa"},
      {sent({}, 0).at(ldrX13), "bucket by x16"},
      {sent({}, 0).at(ldrX13Plus48), "bucket by x16"},
      {sent({}, 0).at(ldrX13Plus16), "class by x13"},
      {sent({}, 0), "unknown"},
      {sent(kObject, 0).by(Exception::Authentication), "isa"},
  });
}

TEST(CrashLoads, WithoutAnAddress) {
  const auto wild = [](const char* symbol, const std::map<std::string, uint64_t>& values) {
    return Crashed(Cpu::X86_64, symbol, 20, {}, values).by(Exception::NonCanonical);
  };
  const auto unsound = [](const char* symbol, std::optional<uint64_t> offset) {
    return Crashed(Cpu::Arm64e, symbol, offset, {}, {{"x0", kObject}}).by(Exception::Authentication);
  };
  expectLoads({
      {wild("objc_msgSend", {{"rdi", kNoAddress}, {"r10", kNoAddress}}), "isa"},
      {wild("objc_msgSend", {{"rdi", kObject}, {"r10", kItsClass}}), "past the isa"},
      {wild("objc_msgSend", {{"r10", kNoAddress}}), "unknown, no receiver"},
      {wild("objc_release", {{"rdi", kObject}, {"r10", kNoAddress}}), "past the isa"},
      {wild("", {{"rdi", kNoAddress}}), "unknown"},
      {unsound("objc_msgSend", 32), "class, by offset"},
      {unsound("objc_msgSend", {}), "unknown"},
      {unsound("", 32), "unknown"},
  });
}

TEST(CrashLoads, AKnownOffsetCountsOnlyOnItsOwnCpuAndWithoutTheRegisters) {
  expectLoads({
      {{Cpu::Arm64, "objc_msgSend", 32, kItsClass + 16}, "class, no receiver, by offset"},
      {{{}, "objc_msgSend", 32, kItsClass + 16}, "unknown, no receiver"},
      {{Cpu::Arm64, "objc_msgSend", {}, kItsClass + 16}, "unknown, no receiver"},
      {{Cpu::Arm64, "", 32, kItsClass + 16}, "unknown, no receiver"},
      {{Cpu::Arm64, "objc_msgSend", 32, kItsBucket, {{"x0", kObject}, {"x16", kItsClass}}}, "past the isa"},
      {{Cpu::Arm64_32, "objc_msgSend", 32, 0x7008, {{"x0", 0x5000}, {"x16", 0x7000}}}, "class by x16"},
      {{Cpu::Armv7, "objc_msgSend", 6, 0x5000, {{"r0", 0x5000}}}, "isa"},
      {{Cpu::Armv7, "objc_msgSend", 6, 0x7008, {{"r0", 0x5000}}}, "past the isa"},
      {{Cpu::Armv7, "objc_msgSend", 6, {}, {{"r0", 0x5000}}}, "unknown"},
      {{Cpu::Armv7, "objc_msgSend", 6, 0x7008}, "unknown, no receiver"},
      {{Cpu::Armv7, "objc_release", 6, 0x5000, {{"r0", 0x5000}}}, "unknown, no receiver"},
  });
}

TEST(CrashLoads, OnlyArmsAddressesHaveSignatures) {
  EXPECT_EQ(stripped(Crashed(Cpu::X86_64, "", {}, {}), kNoAddress), kNoAddress);
  EXPECT_EQ(stripped(Crashed(Cpu::Arm64, "", {}, {}), kItsClass | (uint64_t{0x2b} << 48)), kItsClass);
}

TEST(CrashLoads, WhatTheReporterSawAtARegisterNamesTheClass) {
  Crashed record(Cpu::Arm64, "objc_msgSend", 52, kItsBucket,
                 {{"x0", kObject}, {"x13", kItsBucket}, {"x16", kItsClass}});
  record.registers["x16"].symbol = "some_$_global";
  EXPECT_EQ(diagnose(record, nullptr).className, std::nullopt);
  record.registers["x16"].symbol = "OBJC_CLASS_$_Son";
  EXPECT_EQ(diagnose(record, nullptr).className, "Son");
  EXPECT_EQ(diagnose(record, nullptr).cause, Cause::CorruptCache);
  record.registers["x0"].freedClass = "Father";
  EXPECT_EQ(diagnose(record, nullptr).className, "Father");
  EXPECT_EQ(diagnose(record, nullptr).cause, Cause::FreedObject);
}

TEST(CrashLoads, WhatAReportLacksIsAmongTheUnknowns) {
  Crashed record(Cpu::Arm64, "objc_msgSend", 24, 32);
  const auto unknowns = [&] { return fmt::to_string(fmt::join(diagnose(record, nullptr).unknowns, "\n")); };
  EXPECT_TRUE(has(unknowns(), "who released it"));
  EXPECT_FALSE(hasAny(unknowns(), {"upper half", "cut short"}));
  record.hasHalvedAddresses = record.isCutShort = true;
  EXPECT_TRUE(has(unknowns(), "upper half") && has(unknowns(), "cut short"));
  record.lowHalves["x0"].value = 0x6f000040;
  record.lowHalves["sp"].value = 0x6f000000;
  EXPECT_EQ(diagnose(record, nullptr).evidence.at(0).meaning, "its low half is near the stack pointer's");
}

}  // namespace
}  // namespace objc_isa::crash
