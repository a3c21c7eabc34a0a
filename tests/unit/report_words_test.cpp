// What a text report's words say: the exception, the runtime's messages, the system, the registers and the images.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>

#include "decoder/reports/forms.h"
#include "decoder/reports/messages.h"

namespace objc_isa::crash {
namespace {

using WordRows = std::vector<std::pair<std::string, std::string>>;

const char* const kOneFrame = "\nThread 0 Crashed:\n0 A 0x10000 one + 4\n\n";

CrashRecord withText(std::string_view text, CrashRecord record = {}) {
  readTextReport(text, record);
  return record;
}

std::string exceptionOf(const CrashRecord& record) {
  constexpr std::array kNames{"unstated", "bad access", "non-canonical", "authentication", "trap", "abort", "killed"};
  return fmt::format("{}{}{}", kNames.at(static_cast<size_t>(record.exception)),
                     record.faultAddress ? fmt::format(" at {:#x}", *record.faultAddress) : "",
                     record.failedTagCheck ? ", tag" : "");
}

CrashRecord ofException(Exception exception, std::optional<uint64_t> address = {}) {
  CrashRecord record;
  record.exception = exception;
  record.faultAddress = address;
  return record;
}

TEST(ReportExceptions, FromTheirLines) {
  const std::string bad = "Exception Type: EXC_BAD_ACCESS (SIGSEGV)\n";
  const WordRows rows{
      {bad + "Exception Subtype: KERN_INVALID_ADDRESS at 0x20\n", "bad access at 0x20"},
      {bad + "Exception Codes: 0x0000000000000001, 0x0000000000000020\n", "bad access at 0x20"},
      {bad + "Exception Codes: 0x0000000000000106, 0x0000000000000020\n", "bad access at 0x20, tag"},
      {bad + "Exception Codes: 0x000000000000000d, 0x0000000000000000\n", "non-canonical"},
      {bad + "Exception Subtype: KERN_INVALID_ADDRESS at 0x20", "bad access"},
      {bad + "Exception Subtype: EXC_ARM_PAC_FAIL at 0x20\n", "authentication"},
      {bad + "Thread 0 Crashed:\n0 A 0x10000 one at 0x20\n", "bad access"},
      {bad + "Attempted to dereference null pointer.", "bad access at 0x0"},
      {bad + "Subtype: at 0x20\nAttempted to dereference garbage pointer 0x30\n", "bad access at 0x20"},
      {"Exception Type: EXC_GUARD\nException Subtype: GUARD_EXC_MTE_SYNC at 0x20\n", "bad access at 0x20, tag"},
      {"Exception Type: EXC_BREAKPOINT\nException Codes: 0x1, 0x20\n", "trap"},
      {"Exception Type: EXC_CRASH (SIGKILL)\n", "killed"},
      {"Exception Type: SIGABRT\nCrash address: 0x20\n", "abort"},
      {"Crash address: 0x20\n", "bad access at 0x20"},
      {"stop reason = ESR_EC_DABORT_EL0 (fault address: 0x20)", "bad access at 0x20"},
      // A name with no label needs an address or a stack.
      {"EXC_BAD_ACCESS (code=1, address=0x20)", "bad access at 0x20"},
      {"What is EXC_BREAKPOINT?", "unstated"},
      {std::string("EXC_BREAKPOINT") + kOneFrame, "trap"},
      {std::string("SIGABRT") + kOneFrame, "abort"},
  };
  for (const auto& [text, want] : rows) EXPECT_EQ(exceptionOf(withText(text)), want) << text;
}

TEST(ReportExceptions, TheFirstStatementStands) {
  CrashRecord record = ofException(Exception::Abort);
  readException("EXC_BAD_ACCESS at 0x20\n", record);
  readMachException({1, 1, 0x20}, record);
  EXPECT_EQ(exceptionOf(withText("ESR_EC_DABORT_EL0 (fault address: 0x20)", record)), "abort");
}

TEST(ReportExceptions, FromMachsNumbers) {
  const std::vector<std::pair<MachException, std::string>> rows{
      {{1, 1, 0x20}, "bad access at 0x20"},
      {{1, 13, 0x20}, "non-canonical"},
      {{1, 0x105, 0x20}, "authentication"},
      {{1, 0x106, 0x20}, "bad access at 0x20, tag"},
      {{6, 13, 0x20}, "trap"},
      {{10, 0, 0x20, 9}, "killed"},
      {{10, 0, 0x20}, "abort"},
      {{0, 0, 0x20}, "unstated"},
  };
  for (const auto& [codes, want] : rows) {
    CrashRecord record;
    readMachException(codes, record);
    EXPECT_EQ(exceptionOf(record), want);
  }
}

TEST(ReportExceptions, TheThreadsStateFillsInOnlyWhatIsMissing) {
  struct Row {
    CrashRecord stated;
    std::string name;
    uint64_t value;
    std::string want;
  };
  const CrashRecord none;
  const CrashRecord abort = ofException(Exception::Abort);
  const CrashRecord bad = ofException(Exception::BadAccess);
  const CrashRecord placed = ofException(Exception::BadAccess, 0x20);
  const std::vector<Row> rows{
      {none, "esr", 0x92000006, "bad access at 0x70"},  // A data abort.
      {none, "esr", 0x92000011, "bad access at 0x70, tag"},
      {none, "esr", 0x82000006, "bad access at 0x70"},  // An instruction abort.
      {none, "esr", 0x8a000000, "bad access at 0x70"},  // A misaligned pc.
      {placed, "esr", 0x92000006, "bad access at 0x20"},
      {abort, "esr", 0x92000006, "abort"},
      {bad, "esr", 0x72000002, "authentication"},  // FPAC
      {abort, "esr", 0x72000002, "abort"},
      {none, "esr", 0xf200c472, "authentication"},  // brk
      {none, "esr", 0xf2000001, "trap"},
      {abort, "esr", 0xf2000001, "abort"},
      {none, "esr", 0xf2000000, "unstated"},
      {none, "esr", 0x56000080, "unstated"},  // svc
      {none, "trapno", 14, "bad access at 0x70"},
      {bad, "trapno", 14, "bad access at 0x70"},
      {placed, "trapno", 14, "bad access at 0x20"},
      {abort, "trapno", 14, "abort"},
      {ofException(Exception::BadAccess, 0), "trapno", 13, "non-canonical"},
      {placed, "trapno", 13, "bad access at 0x20"},
      {none, "trapno", 6, "trap"},
      {bad, "trapno", 6, "bad access"},
      {none, "trapno", 133, "unstated"},
  };
  for (const Row& row : rows) {
    CrashRecord record = row.stated;
    record.registers["far"].value = record.registers["faultvaddr"].value = 0x70;
    record.registers[row.name].value = row.value;
    readExceptionState(record);
    EXPECT_EQ(exceptionOf(record), row.want) << row.name << " " << row.value;
  }
}

TEST(ReportMessages, TheReceiverClassAndSelectorThatTheyName) {
  const std::string phrase = " unrecognized selector sent to ";
  const WordRows rows{
      {"-[Son speak]:" + phrase + "instance 0x600000001230", "-[Son speak] 0x600000001230"},
      {"+[Son speak]" + phrase + "class 0x100001230", "+[Son speak] 0x100001230"},
      {"-[Son speak]:" + phrase + "0x600000001230", "-[Son speak] 0x0"},
      {"-[Son speak]:" + phrase + "instance 0x60000", "-[Son speak] 0x0"},
      {"-[%s %s]:" + phrase + "instance 0x600000001230", "-[ ] 0x600000001230"},
      {"-[Son <private>]:" + phrase + "instance 0x600000001230", "-[ ] 0x600000001230"},
      {"I get [sometimes] an" + phrase + "instance", "none"},
      {"An" + phrase + "it:\n-[Son\n speak]:" + phrase + "instance 0x30\n", "-[Son speak] 0x30"},
      {"-[Son speak]: message sent to deallocated instance 0x30\n", "-[Son speak] 0x30"},
      {"Cannot form weak reference to instance (0x30) of class Son. It", "-[Son ] 0x30"},
      {"Method cache corrupted.\nreceiver 0x30, SEL 0x1\nselector 'speak'\nisa 'Son'", "-[Son speak] 0x30"},
      {"Attempt to use unknown class 0x30.", "-[ ] 0x0"},
  };
  for (const auto& [text, want] : rows) {
    const auto said = findFatalMessage(text);
    EXPECT_EQ(said ? fmt::format("{}[{} {}] {:#x}", said->isClassMessage ? '+' : '-', said->className, said->selector,
                                 said->receiver.value_or(0))
                   : "none",
              want);
  }
}

TEST(ReportMessages, LaterOnesDoNotReplaceEarlierOnes) {
  const auto saying = [](const std::string& name) {
    return fmt::format(
        "12:00 objc[1]: Cannot form weak reference to instance (0x30) of class {0}.\nselector name: {0}\n"
        "Class {0} is implemented in both /a/One (0x1) and /b/Two (0x2). One will be used.",
        name);
  };
  CrashRecord record;
  readMessages(saying("First"), record);
  readMessages(saying("Second"), record);
  record = withText("Application Specific Information:\n" + saying("Third"), record);
  EXPECT_EQ(record.message, saying("First"));
  EXPECT_EQ(record.fatal->className, "First");
  EXPECT_EQ(record.fatal->line, "objc[1]: Cannot form weak reference to instance (0x30) of class First.");
  EXPECT_EQ(record.selector, "First");
  ASSERT_EQ(record.duplicates.size(), 1U);
  EXPECT_EQ(record.duplicates[0].firstImage + " " + record.duplicates[0].secondImage, "One Two");
}

TEST(ReportMessages, OneThatIsCutNamesNothing) {
  EXPECT_EQ(withText("selector name: speak\n").selector, "speak");
  EXPECT_EQ(withText("selector name: spe").selector, "");
  EXPECT_TRUE(withText("Class Son is implemented in both /a/On").duplicates.empty());
  EXPECT_EQ(withText("-[Son speak]: unrecognized selector sent to it").fatal->line, "");
}

TEST(ReportMessages, BesideAStackARareOneCountsOnlyInTheRuntimesOwnLines) {
  const std::string said = "bad weak table at 0x30\n";
  EXPECT_TRUE(withText(said).fatal);
  EXPECT_FALSE(withText(said + kOneFrame).fatal);
  EXPECT_TRUE(withText(std::string("Attempt to use unknown class 0x30.") + kOneFrame).fatal);
  EXPECT_TRUE(withText("objc[1]: " + said + kOneFrame).fatal);
  EXPECT_TRUE(withText("Application Specific Information:\n" + said + kOneFrame).fatal);
  EXPECT_EQ(withText("Could not cast value of type 'A' to 'B'\n").message, "Could not cast value of type 'A' to 'B'");
}

TEST(ReportSystems, TheCpuIsTheFirstThatIsStatedWhole) {
  const std::vector<std::pair<std::string, std::optional<Cpu>>> rows{
      {"Code Type: X86-64 (Native)\n", Cpu::X86_64},
      {"Code Type: X86 (Native)\n", Cpu::I386},
      {"Code Type: ARM-64 (Native)\n", Cpu::Arm64},
      {"Code Type: ARM64\n", Cpu::Arm64},
      {"Code Type: ARM64_32 (Native)\n", Cpu::Arm64_32},
      {"Code Type: ARM-64_32 (Native)\n", Cpu::Arm64_32},
      {"Code Type: ARM (Native)\n", Cpu::Armv7},
      {"Code Type: ARM", {}},
      {"CPU: amd64\n", Cpu::X86_64},
      {"Java VM: (mixed mode, bsd-aarch64)\n", Cpu::Arm64},
      {"Code Type: ARM-64\nCPU: amd64\nbsd-amd64\n", Cpu::Arm64},
  };
  for (const auto& [text, want] : rows) EXPECT_EQ(withText(text).cpu, want) << text;
  EXPECT_EQ(withText("Code Type: X86-64\n", withText("Code Type: ARM-64\n")).cpu, Cpu::Arm64);
  EXPECT_TRUE(withText("OS Version: iPhone OS 17.1\n").isDevice);
  EXPECT_FALSE(withText("OS Version: macOS 14.1\n").isDevice);
}

TEST(ReportRegisters, AreReadUnderAHeadingOrFromTheFirstOfThem) {
  const WordRows rows{
      {"Thread State:\n x0: 0x1 x1: 0x2\n", "x0=1 x1=2 "},
      {"Registers:\nRAX=0x1, CR2=0x2, TRAP=0xe\n", "faultvaddr=2 rax=1 trapno=14 "},
      {"(lldb) register read\n x0 = 0x1\n x1 = 0x2 \"speak\"\n x2 = 0x3 \"text\"\n", "x0=1 x1=2speak x2=3 "},
      {"rdi = 0x1\nrsi = 0x2 \"speak\"\n", "rdi=1 rsi=2speak "},
      {"Thread State:\n x1: 0x2 objc-selector\"speak\" x2: 0x3\n", "x1=2speak x2=3 "},
      {"Thread State:\n objc-selector\"speak\" x2: 0x3\n", "x2=3 "},
      {"Thread State:\n x1: 0x2 other-selector\"speak\"\n", "x1=2 "},
      {"Thread State:\n x0: 0x1 x0: 0x2 x1: none\n", "x0=1 "},
      {"Thread State:\n x0: 0x1 Instruction: 0x2\nBinary Images\n x1: 0x2\n", "x0=1 "},
      {"Thread State:\n rax: 0x1\nTrap Number: 14\n", "rax=1 trapno=14 "},
      {"Thread State:\n rax: 0x1\nTrap Number: 1", "rax=1 "},
      {"Thread State:\n rax: 0x1\nTrap Number: none\n", "rax=1 "},
      {"State: running" + std::string(9000, '.') + "\n x0: 0x1\n", "x0=1 "},
      {"See rax and then pc: 0x1\n", ""},
      {"Thread State:\n x0: 0x1 x1: 0x2\nBinary Images:\nNotable Addresses:\n"
       R"({"x0":{"type":"unknown","last_deallocated_obj":"Son"},"x1":{"type":"string","value":"speak"},)"
       R"("stack@0x8":{"type":"string","value":"other"}})",
       "x0=1Son x1=2speak "},
      {"Thread State:\n x0: 0x1\nNotable Addresses:\n"
       R"({"x0":{"type":"objc_object","value":"7","last_deallocated_obj":"Son"}})",
       "x0=1 "},
  };
  for (const auto& [text, want] : rows) {
    std::string found;
    for (const auto& [name, held] : withText(text).registers)
      found += fmt::format("{}={}{}{} ", name, held.value, held.selector, held.freedClass);
    EXPECT_EQ(found, want) << text.substr(0, 200);
  }
}

TEST(ReportImages, EachWholeLineGivesOne) {
  const CrashRecord record = withText(
      "Binary Images:\n"
      "0x1000 - 0x1fff +Notes (1.0) <1> /Applications/Notes\n"
      "0x2000 - 0x2fff libobjc (1.0) <2> /usr/lib/libobjc\n"
      "0x3000 - 0x3fff UIKit (1.0) <3> /Xcode/RuntimeRoot/System/UIKit\n"
      "0x4000 - 0x4fff Bare (1.0) <4> ~/Bare\n"
      "0x6000 - 0x5fff Backwards (1.0) <5> /Backwards\n"
      "0x7000 - ??? Endless (1.0) <6> /Endless\n");
  std::vector<std::pair<std::string, std::optional<bool>>> found;
  found.reserve(record.images.size());
  for (const ReportedImage& image : record.images) found.emplace_back(image.name, image.isSystem);
  EXPECT_EQ(found, (decltype(found){{"Notes", false}, {"libobjc", true}, {"UIKit", true}, {"Bare", {}}}));
  EXPECT_EQ(record.imageContaining(Address(0x2fff)), &record.images.at(1));
  EXPECT_EQ(withText("Binary Images:\n0x8000 - 0x8fff Late <7>\n", record).images.size(), 4U);
  EXPECT_TRUE(withText("0x8000 - 0x8fff Unlisted <7>\n").images.empty());
  EXPECT_EQ(isSystemPath("Notes"), std::nullopt);
}

TEST(ReportStacks, TextAddsOnlyTheStacksThatARecordLacks) {
  const std::string text = std::string("Last Exception Backtrace:\n0 A 0x10000 thrower + 4\n") + kOneFrame;
  const CrashRecord whole = withText(text);
  const CrashRecord again = withText("Fatal Exception:\n0 A 0x1 other\nThread 0 Crashed:\n0 A 0x1 other\n", whole);
  EXPECT_EQ(again.exceptionFrames.at(0).symbol + " " + again.frames.at(0).symbol, "thrower one");
  // The rest of a damaged document can look like frames, so there it takes a heading.
  CrashRecord cut;
  cut.isCutShort = true;
  EXPECT_EQ(withText(kOneFrame, cut).frames.size(), 1U);
  EXPECT_EQ(withText("objc_msgSend + 32\n", cut).frames.size(), 0U);
  EXPECT_EQ(withText("objc_msgSend + 32\n").frames.size(), 1U);
}

TEST(ReportSearch, APhraseIsFoundWhereverItLies) {
  for (const std::string_view part : {"", "x", "xy", "objc["}) {
    for (size_t at = 0; at < 200; at += 7) {
      const std::string text = std::string(at, '.') + "o.j.[" + std::string(part) + std::string(100, '.');
      EXPECT_EQ(findText(text, part), text.find(part));
    }
  }
}

}  // namespace
}  // namespace objc_isa::crash
