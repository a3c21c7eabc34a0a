// The JSON of each reporter, what a paste does to it, and where one report in a file ends and the next begins.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>

#include "decoder/reports/forms.h"
#include "decoder/reports/report.h"

namespace objc_isa::crash {
namespace {

using DocumentRows = std::vector<std::pair<std::string, std::string>>;

// Each report's exception and the top of its stack, or the start of the refusal.
std::string outlineOf(std::string_view bytes) {
  constexpr std::array kNames{"unstated", "fault", "non-canonical", "authentication", "trap", "abort", "killed"};
  const auto records = parseReports(bytes);
  if (!records) return records.failure().message.substr(0, records.failure().message.find_first_of(",:;"));
  std::string outline;
  for (const CrashRecord& record : *records) {
    outline +=
        fmt::format("{}{}{}{}", outline.empty() ? "" : "; ", kNames.at(static_cast<size_t>(record.exception)),
                    record.frames.empty() ? "" : " in " + record.frames[0].symbol, record.isCutShort ? ", cut" : "");
  }
  return outline;
}

void expectOutlines(const DocumentRows& rows) {
  for (const auto& [bytes, want] : rows) EXPECT_EQ(outlineOf(bytes), want) << bytes.substr(0, 1000);
}

CrashRecord firstRecord(std::string_view bytes) {
  const auto records = parseReports(bytes);
  return records ? records->front() : CrashRecord();
}

std::string ipsStoppedIn(const std::string& symbol, const std::string& type = "EXC_BREAKPOINT") {
  return fmt::format(R"({{"exception":{{"type":"{}"}},"threads":[{{"triggered":true,"frames":[{{"symbol":"{}"}}]}}]}})",
                     type, symbol);
}

std::string textStoppedIn(const std::string& symbol, const std::string& type = "EXC_BREAKPOINT") {
  return fmt::format("Exception Type: {}\n\nThread 0 Crashed:\n0 A 0x10000 {} + 4\n\n", type, symbol);
}

std::string sentryEvent(const std::string& exception, const std::string& rest = "") {
  return fmt::format(R"({{"event_id":"1",{}"exception":{{"values":[{{{}}}]}}}})", rest, exception);
}

const char* const kNoCrashInJson = "is JSON";
const char* const kNoReport = "is not a crash report";

TEST(ReportDocuments, EachReporterIsKnownByItsMembers) {
  expectOutlines({
      {"", "is empty"},
      {std::string(kLargestReport + 1, ' '), "is not a core"},
      {"Hello", kNoReport},
      {R"({"name":"x"})", kNoCrashInJson},
      {R"json({"name":"EXC_BAD_ACCESS (code=1, address=0x20)"})json", kNoCrashInJson},
      {R"({"exception":[{"type":"SIGSEGV","mechanism":null}]})", kNoCrashInJson},
      {R"([{"name":"x"}, {"name":"y"}])", kNoCrashInJson},
      {R"(Hello {"name":"x"})", kNoReport},
      {R"({"name":"x)", kNoReport},
      {R"({"exception":{"type":"EXC_GUARD"}})", "killed"},
      {R"({"procName":"A","exception":{"signal":"SIGABRT"}})", "abort"},
      {R"({"threads":[{"triggered":true,"frames":[{"symbol":"one"}]}]})", "unstated in one"},
      {R"({"faultingThread":1,"exception":{"type":"EXC_GUARD"},"threads":[{"frames":[{"symbol":"one"}]}]})", "killed"},
      {R"({"bug_type":"309","name":)", kNoReport},
      {R"({"exception":{"type":"EXC_GUARD"},"threads":)", "killed, cut"},
      {R"({"crash":{"error":{"type":"deadlock"}}})", "killed"},
      {R"({"crash":{"error":{"type":"memory_termination"}}})", "killed"},
      {R"({"crash":{"error":{"type":"nsexception","nsexception":{"name":"E"}}}})", "abort"},
      {R"({"crash":{"threads":[{"crashed":true,"backtrace":{"contents":[{"symbol_name":"one"}]}}]}})",
       "unstated in one"},
      {R"({"callStackTree":{},"diagnosticMetaData":{"signal":11}})", "fault"},
      {R"({"crashDiagnostics":[{"diagnosticMetaData":{"signal":5}},{"diagnosticMetaData":{"signal":9}}]})",
       "trap; killed"},
      {R"({"crashDiagnostics":[{"diagnosticMetaData":{"exceptionReason":{"exceptionName":"E"}}}]})", "abort"},
  });
}

TEST(ReportDocuments, OnlySentrysNativeEventsAreCrashes) {
  const std::string signal = R"("type":"SIGSEGV")";
  const auto mach = [](const char* type, int number) {
    return fmt::format(R"("type":"{}","mechanism":{{"meta":{{"mach_exception":{{"exception":{}}}}}}})", type, number);
  };
  expectOutlines({
      {sentryEvent(signal), "fault"},
      {sentryEvent(signal, R"("platform":"python",)"), kNoCrashInJson},
      {sentryEvent(signal, R"("contexts":{"os":{"name":"Linux"}},)"), kNoCrashInJson},
      {R"({"exception":[{"type":"SIGSEGV"}]})", kNoCrashInJson},
      {R"({"exception":[{"type":"SIGSEGV","mechanism":{}}]})", "fault"},
      {sentryEvent(R"("type":"App Hanging")"), "killed"},
      {sentryEvent(R"("type":"NSRangeException")"), "abort"},
      {sentryEvent(mach("NSRangeException", 10)), "abort"},
      {sentryEvent(mach("BAD_ACCESS", 1)), "fault"},
      {sentryEvent(R"("type":"Fatal error")"), kNoCrashInJson},
  });
  const std::string placed = R"("mechanism":{"meta":{"signal":{"number":11}},"data":{"relevant_address":"0x20"}})";
  EXPECT_EQ(firstRecord(sentryEvent(placed)).faultAddress, 0x20U);
  EXPECT_EQ(firstRecord(sentryEvent(placed + R"(,"value":"dereference garbage pointer 0x30")")).faultAddress, 0x30U);
}

TEST(ReportDocuments, ImagesOfA64BitProcessBelowFourGigabytesHaveBeenHalved) {
  const auto event = [](const char* arch, const char* pc, const char* images) {
    return firstRecord(sentryEvent(
        fmt::format(R"("type":"SIGSEGV","stacktrace":{{"registers":{{"{}":"0x10"}}}})", pc),
        fmt::format(R"("contexts":{{"device":{{"arch":"{}"}}}},"debug_meta":{{"images":[{}]}},)", arch, images)));
  };
  const char* const low = R"({"image_addr":"0x4000"})";
  EXPECT_TRUE(event("arm64", "pc", low).hasHalvedAddresses);
  EXPECT_EQ(event("arm64", "pc", low).cpu, Cpu::Arm64);
  EXPECT_EQ(event("x86", "rip", low).cpu, Cpu::X86_64);
  EXPECT_FALSE(event("armv7", "pc", low).hasHalvedAddresses);
  EXPECT_FALSE(event("arm64", "pc", "").hasHalvedAddresses);
  EXPECT_FALSE(event("arm64", "pc", R"({"image_addr":"0x100004000"})").hasHalvedAddresses);
}

TEST(ReportDocuments, AFrameHasOnlyWhatIsKnownOfIt) {
  const CrashRecord record =
      firstRecord(R"({"faultingThread":0,"usedImages":[{"name":"A","base":4096}],"threads":[{"frames":[)"
                  R"({"imageIndex":0,"imageOffset":16,"symbol":"one"},{"imageIndex":1,"symbol":"<redacted>"},)"
                  R"({"symbol":"<unknown>"},{"symbol":"_mh_execute_header"},{"symbol":null}]}]})");
  std::string found;
  for (const Frame& frame : record.frames)
    found += fmt::format("{}`{} {:#x}, ", frame.image, frame.symbol, frame.address.value());
  EXPECT_EQ(found, "A`one 0x1010, ` 0x0, ` 0x0, ` 0x0, ` 0x0, ");
}

TEST(ReportDocuments, AnIpsGivesItsInstructionRegistersAndReason) {
  const CrashRecord record = firstRecord(
      R"({"faultingThread":0,"instructionByteStream":{"atPC":"qghA+Q=="},"asi":{"libc":["abort() called"]},)"
      R"("exceptionReason":{"composed_message":"index 3 beyond bounds"},"threads":[{"frames":[{}],"threadState":)"
      R"({"flavor":"ARM","sp":16.0,"fp":{"value":8},"lr":9007199254740992.0,"pc":{"value":null}}}]})");
  EXPECT_EQ(record.instruction, (std::vector<uint8_t>{0xaa, 0x08, 0x40, 0xf9}));
  EXPECT_EQ(record.message, "index 3 beyond bounds");
  EXPECT_EQ(record.registers.size(), 2U);
  EXPECT_EQ(record.value("sp"), 16U);
  EXPECT_EQ(record.value("fp"), 8U);
  EXPECT_EQ(firstRecord(R"({"exception":{"type":"EXC_CRASH"},"asi":{"libc":["said"]}})").message, "said");
  EXPECT_EQ(firstRecord(R"({"crash":{"error":{"type":"deadlock"}},"binary_images":[{"crash_info_message":"one"},)"
                        R"({},{"crash_info_message":"two"}]})")
                .message,
            "one\ntwo");
}

TEST(ReportDocuments, MetricKitsFramesPlaceTheirImages) {
  const CrashRecord record =
      firstRecord(R"({"diagnosticMetaData":{"signal":11},"callStackTree":{"callStacks":[{"threadAttributed":true,)"
                  R"("callStackRootFrames":[{"binaryName":"A","address":4112,"offsetIntoBinaryTextSegment":16,)"
                  R"("subFrames":[{"binaryName":"B","address":8192}]}]}]}})");
  ASSERT_EQ(record.images.size(), 1U);
  EXPECT_EQ(record.images[0].text.start, Address(4096));
}

TEST(ReportDocuments, WithoutAStatedCpuTheRegistersOrTheSystemShowIt) {
  const std::string trap = "Exception Type: SIGTRAP\n";
  const std::vector<std::pair<std::string, std::optional<Cpu>>> rows{
      {"", {}},
      {"Thread State: x0: 0x1\n", Cpu::Arm64},
      {"Thread State: rdi: 0x1\n", Cpu::X86_64},
      {"Thread State: rip: 0x1\n", Cpu::X86_64},
      {"Thread State: r0: 0x1\n", Cpu::Armv7},
      {"Code Type: ARM64_32\nThread State: x0: 0x1\n", Cpu::Arm64_32},
      {"Code Type: armv7k\nThread State: r0: 0x1\n", Cpu::Armv7k},
      {"OS Version: iOS 17\n", Cpu::Arm64},
      {"Thread 0 Crashed:\n0 A 0x190000004 one\n", Cpu::Arm64},
      {"Thread 0 Crashed:\n0 A 0x190000005 one\n", {}},
  };
  for (const auto& [text, want] : rows) EXPECT_EQ(firstRecord(trap + text).cpu, want) << text;
  EXPECT_EQ(firstRecord(trap + "Code Type: ARM-64\nThread State: x0: 0x1\n").value("x0"), 1U);
  EXPECT_EQ(firstRecord(trap + "Code Type: X86-64 (Translated)\nThread State: x0: 0x1\n").value("x0"), std::nullopt);
}

TEST(ReportDocuments, AStackThatStartsAtAThrowIsTheExceptions) {
  EXPECT_EQ(firstRecord(textStoppedIn("objc_exception_throw", "SIGABRT")).exceptionFrames.size(), 1U);
  EXPECT_EQ(firstRecord(textStoppedIn("objc_exception_throw", "SIGSEGV")).exceptionFrames.size(), 0U);
  EXPECT_EQ(firstRecord(textStoppedIn("abort", "SIGABRT")).exceptionFrames.size(), 0U);
}

TEST(ReportFiles, TextReportsPartWhereALabelOrAStackComesAgain) {
  const std::string bare = "Thread 0 Crashed:\n0 A 0x10000 bare + 4\n\n";
  const std::string jvm = "A fatal error has been detected\nProblematic frame:\nC [libobjc.A.dylib+0x10] objc_x+0x4\n";
  expectOutlines({
      {textStoppedIn("one") + textStoppedIn("two", "SIGABRT"), "trap in one; abort in two"},
      {textStoppedIn("one") + "Exception Type: SIGABRT\n", "trap in one; abort"},
      {textStoppedIn("one") + bare, "trap in one; unstated in bare"},
      {bare + textStoppedIn("bare"), "trap in bare"},
      {"Crashed: main\nEXC_BREAKPOINT\nCrashed: main\n0 A 0x10000 one + 4\n", "trap in one"},
      {jvm + jvm, "unstated in objc_x; unstated in objc_x"},
  });
  const std::string typed = "Code Type: ARM-64\n";
  EXPECT_EQ(firstRecord(typed + textStoppedIn("one") + typed + "Thread State: x0: 0x1\n").value("x0"), 1U);
  // A label that the first report did not have before its stack is still the first report's.
  EXPECT_EQ(firstRecord(textStoppedIn("one") + "Code Type: X86-64\n" + textStoppedIn("two")).cpu, Cpu::X86_64);
}

TEST(ReportFiles, TextBesideJsonIsTheSameCrashUnlessItDiffers) {
  const std::string header = R"({"bug_type":"309"})";
  expectOutlines({
      {textStoppedIn("one") + ipsStoppedIn("one"), "trap in one"},
      {textStoppedIn("one") + header + ipsStoppedIn("one"), "trap in one"},
      {textStoppedIn("one") + ipsStoppedIn("two"), "trap in one; trap in two"},
      {textStoppedIn("one", "SIGABRT") + ipsStoppedIn("one"), "abort in one; trap in one"},
      {textStoppedIn("one") + "Full Report\n" + ipsStoppedIn("two"), "trap in two"},
      {textStoppedIn("one") + R"({"procName":"A","threads":)", "trap in one, cut"},
      {"Exception Type: SIGABRT\n" + ipsStoppedIn("one", ""), "abort in one"},
      {ipsStoppedIn("one", "") + "\nException Type: SIGABRT\n", "abort in one"},
      {ipsStoppedIn("one") + textStoppedIn("two"), "trap in one; trap in two"},
      {R"({"exception":{"type":"EXC_GUARD"}})" + textStoppedIn("two"), "killed in two"},
      {header + "\n" + textStoppedIn("one"), "trap in one"},
      {"[" + ipsStoppedIn("one") + "," + ipsStoppedIn("two") + "]", "trap in one; trap in two"},
      {"if (x) { y(); }\n" + ipsStoppedIn("one"), "trap in one"},
  });
  // The words inside a document that is a report are not read again as text.
  EXPECT_FALSE(firstRecord(R"({"exception":{"type":"EXC_GUARD"},"note":"Code Type: X86-64 "} Thanks)").cpu);
}

TEST(ReportFiles, TooManyReportsAreRefused) {
  std::string payload = R"({"crashDiagnostics":[)";
  for (size_t count = 0; count <= kMostReports; ++count) payload += "{},";
  EXPECT_EQ(outlineOf(payload + "]}"), "has over 10000 reports");
}

TEST(ReportFiles, JsonThatMailHasWrappedIsJoinedAgain) {
  const std::string wrapped = ipsStoppedIn("-[Feed\nload]");
  const std::string other = R"({"name":"two)"
                            "\n"
                            R"(lines"})";
  std::string others;
  for (int count = 0; count < 8; ++count) others += other;
  expectOutlines({
      {wrapped + std::string(200, ' '), "trap in -[Feed load]"},
      {other + "\n" + wrapped + std::string(200, ' '), "trap in -[Feed load]"},
      // Each try costs a pass over the file, so they are few.
      {others + wrapped, "trap in , cut"},
  });
  EXPECT_EQ(unwrapJson("a long line\nshort\nhy-\nphen"), "a long lineshort hy-phen ");
  // Damage that joining does not mend leaves the lines after it as they are.
  const std::string damaged = R"({"procName":"A",?)";
  EXPECT_EQ(firstRecord(damaged + "\nThread 0 Crashed:\n-[Feed load]\n-[Feed run]\n").frames.size(), 2U);
}

TEST(ReportPastes, WhatEditorsAndTerminalsAddIsTakenOut) {
  using namespace std::string_literals;
  const std::string full(40, 'z');
  const DocumentRows rows{
      {"a\r\nb\rc", "a\nb\nc"},
      {"\x1b[1;31mred\x1b[0m \x1b[K", "red K"},
      {"> > a\n>b", "a\nb"},
      {"\xff\xfe"
       "a\0b\0"s,
       "ab"},
      {"a\0b"s, ""},
      {"“a” ‘b’", "\"a\" 'b'"},
      {"\"“a” ‘b’\"", "\"“a” 'b'\""},
      {full + "\n" + full + "\nend", full + full + "end"},
      {full + "\nend", full + "\nend"},
  };
  for (const auto& [bytes, want] : rows) EXPECT_EQ(cleanPaste(bytes), want);
}

}  // namespace
}  // namespace objc_isa::crash
