// Frames and stacks as reporters and debuggers spell them, and which stack of a report is the crashed thread's.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "decoder/reports/forms.h"

namespace objc_isa::crash {
namespace {

using StackRows = std::vector<std::pair<std::string, std::string>>;

// "IMAGE[OFFSET]`SYMBOL{OFFSET} @ADDRESS", without the parts that the frame lacks.
std::string partsOfFrame(std::string_view line) {
  std::vector<std::string_view> words;
  for (Scanner scanner(line); !scanner.atEnd();) words.push_back(scanner.word());
  const Frame frame = readFrame(words).frame;
  return fmt::format("{}{}`{}{}{}", frame.image, frame.imageOffset ? fmt::format("[{:#x}]", *frame.imageOffset) : "",
                     frame.symbol, frame.offset ? fmt::format("{{{}}}", *frame.offset) : "",
                     frame.address ? " @" + frame.address.text() : "");
}

std::string symbolsOf(const std::vector<Frame>& frames) {
  std::string list;
  for (const Frame& frame : frames) list += (list.empty() ? "" : ", ") + (frame.symbol.empty() ? "?" : frame.symbol);
  return list;
}

void expectStacks(const StackRows& rows) {
  for (const auto& [text, want] : rows) EXPECT_EQ(symbolsOf(readStack(Scanner(text))), want) << text;
}

void expectCrashedThreads(const StackRows& rows) {
  for (const auto& [text, want] : rows) {
    CrashRecord record;
    readCrashedThread(text, record);
    const std::string thread = record.thread ? fmt::format("{}: ", *record.thread) : "";
    EXPECT_EQ(thread + symbolsOf(record.frames) + (record.isPaused ? " (paused)" : ""), want) << text;
  }
}

TEST(ReportFrames, EachSpellingGivesItsParts) {
  const StackRows rows{
      // Apple's, and KSCrash's.
      {"Notes 0x1000 main + 4", "Notes`main{4} @0x1000"},
      {"X 0x1000 main + 4", "X`main{4} @0x1000"},
      {"Google Chrome Framework 0x1000 0x800 + 2048", "Google Chrome Framework[0x800]` @0x1000"},
      {"Notes 0x1000 Notes + 2048", "Notes[0x800]` @0x1000"},
      {"My Notes 0x1000 My Notes + 2048", "My Notes` @0x1000"},
      {"Notes 0x1000 0x800 + 2048 (main + 18)", "Notes[0x800]`main{18} @0x1000"},
      {"Notes 0x1000 0x800 + 2048 (main.m:3)", "Notes[0x800]` @0x1000"},
      {"Notes 0x1000 main [inlined]", "Notes`main @0x1000"},
      {"Notes 0x1000 closure #1 in Feed.load() + 4 (Feed.swift:9)", "Notes`closure #1 in Feed.load(){4} @0x1000"},
      {"Notes 0x1000 operator+1 + 4", "Notes`operator+1{4} @0x1000"},
      {"Notes 0x1000 unwrap!(_:) + 4", "Notes`unwrap!(_:){4} @0x1000"},
      {"UIKit 0x1000 <redacted> + 32", "UIKit` @0x1000"},
      {"??? 0x1000 ???", "???` @0x1000"},
      // LLDB's, GDB's and the sanitizers'.
      {"0x1000 libobjc.A.dylib`objc_msgSend + 32", "libobjc.A.dylib`objc_msgSend{32} @0x1000"},
      {"0x1000 My Notes`main at main.m:3", "My Notes`main @0x1000"},
      {"0x1000 Notes`___lldb_unnamed_symbol7 + 32", "Notes` @0x1000"},
      {"0x1000 in objc_msgSend () from /usr/lib/libobjc.A.dylib", "libobjc.A.dylib`objc_msgSend @0x1000"},
      {"0x1000 in objc_msgSend+0x20 (libobjc.A.dylib:arm64+0x9820)",
       "libobjc.A.dylib[0x9820]`objc_msgSend{32} @0x1000"},
      {"0x1000 in thunk for Feed.load Feed.swift:9", "`thunk for Feed.load @0x1000"},
      {"0x1000 in Key::operator!=(Key)", "`Key::operator!=(Key) @0x1000"},
      {"0x1000 in panic!", "`panic! @0x1000"},
      {"0x1000 in !=", "`!= @0x1000"},
      // Breakpad's, the JVM's, Sentry's, and that of `sample`.
      {"libobjc.A.dylib!objc_msgSend + 0x20", "libobjc.A.dylib`objc_msgSend{32}"},
      {"Notes!main [main.m : 153 + 0x4]", "Notes`main"},
      {"Google Chrome + 0x1f40", "Google Chrome[0x1f40]`"},
      {"C [libobjc.A.dylib+0x9820] objc_msgSend+0x20", "libobjc.A.dylib[0x9820]`objc_msgSend{32}"},
      {"Notes +0x6e9d main", "Notes[0x6e9d]`main"},
      {"objc_msgSend (in libobjc.A.dylib) + 32", "libobjc.A.dylib`objc_msgSend{32}"},
      // With no mark on the image, the first of two plain words is it.
      {"Notes main + 4", "Notes`main{4}"},
      {"main", "`main"},
      {"main + 4", "`main{4}"},
      {"do_work + 0x20", "`do_work{32}"},
      {"main (main.m:3)", "`main"},
      {"main at main.m:3", "`main"},
      {"-[Feed load] + 4", "`-[Feed load]{4}"},
  };
  for (const auto& [line, want] : rows) EXPECT_EQ(partsOfFrame(line), want) << line;
}

TEST(ReportFrames, AMangledNameLosesItsManglingOrStaysWhole) {
  const StackRows rows{
      {"_ZN11objc_object7releaseEv", "objc_object::release"},
      {"__ZNK11objc_object6getIsaEv", "objc_object::getIsa"},
      {"_ZL12realizeClassP10objc_class", "realizeClass"},
      {"_ZN12_GLOBAL__N_119AutoreleasePoolPage3popEPv", "AutoreleasePoolPage::pop"},
      {"_ZN11objc_object7rel", "_ZN11objc_object7rel"},
      {"_ZdlPv", "_ZdlPv"},
      {"3DTouch", "3DTouch"},
  };
  for (const auto& [symbol, want] : rows) EXPECT_EQ(withoutMangling(symbol), want);
}

TEST(ReportStacks, NumberedFramesAreReadWordByWord) {
  expectStacks({
      {"0 A 0x1000 one + 1 1 A 0x2000 two + 2 2 A 0x3000 three + 3\n", "one, two, three"},
      {"#0 0x1000 in one\n#1 0x2000 in two\n", "one, two"},
      {"0: A 0x1000 one\n1: A 0x2000 two\n", "one, two"},
      {"0. A 0x1000 one\n1. A 0x2000 two\n", "one, two"},
      {"0 | A | one\n1 | A | two\n", "one, two"},
      {"* frame #0: A`one\n frame #1: A`two\n", "one, two"},
      {"Dispatch queue: main\n0 A 0x1000 one\n", "one"},
      {"0 A 0x1000 one\n...\n7 A 0x2000 two\n", "one, two"},
      {"0 A 0x1000 one\n1\n2 A 0x2000 two\n", "one, two"},
      {"0 A 0x1000 one 7 times\n", "one 7 times"},
      // minidump_stackwalk's registers, and how it found each frame.
      {"0 A!one\n x0 = 0x1 x1 = 0x2\n Found by: given\n1 A!two\n Found by: stack scanning\n", "one, two"},
  });
}

TEST(ReportStacks, AStackEndsWhereSomethingElseBegins) {
  expectStacks({
      {"0 A 0x1000 one\nThread 1:\n0 A 0x2000 other\n", "one"},
      {"0 A 0x1000 one\nBinary Images:\n", "one"},
      {"0 A 0x1000 one\n```\n1 more thing\n", "one"},
      {"0 A 0x1000 one\n1 A 0x2000 two\n0 A 0x3000 other\n", "one, two"},
      {"0 A 0x1000 one\n\nAny ideas", "one"},
      // The text itself ends: a symbol's last word is kept, but not a number's first digits or half of an image.
      {"0 A 0x1000 one\n1 A 0x2000 two", "one, two"},
      {"0 A 0x1000 one\n1 libob", "one"},
      {"0 A 0x1000 one\n1 A 0x2000 two 3", "one, two"},
  });
  EXPECT_FALSE(readStack(Scanner("0 A 0x1000 one + 3")).at(0).offset);
}

TEST(ReportStacks, OnlyTheNewestFramesAreKept) {
  std::string numbered;
  std::string plain;
  for (size_t index = 0; index < kMaxFrames + 8; ++index) {
    numbered += fmt::format("{} A 0x1000 again + 4\n", index);
    plain += "-[Feed again]\n";
  }
  EXPECT_EQ(readStack(Scanner(numbered)).size(), kMaxFrames);
  EXPECT_EQ(readStack(Scanner(plain)).size(), kMaxFrames);
}

TEST(ReportStacks, WithoutNumbersALineIsAFrameOnlyIfItIsSpelledAsOne) {
  expectStacks({
      {"-[Feed load]\n", "-[Feed load]"},
      {"libfoo.dylib`do_work\n", "do_work"},
      {"do_work + 4\n", "do_work"},
      {"0x1000 do_work\n", "do_work"},
      {"do_work\n", ""},
      {"libfoo.dylib`work\n", ""},
      {"do_work\nFeed::load\nrun(int)\n", "do_work, Feed::load, run(int)"},
      {"-[Feed load]\nFeed::load(int, long) const\n", "-[Feed load], Feed::load(int, long) const"},
      {"-[Feed load]\nEXC_BAD_ACCESS\n", "-[Feed load]"},
      {"-[Feed load]\nFeed::load();\n", "-[Feed load]"},
      {"-[Feed load]\nThanks\n", "-[Feed load]"},
      {"-[Feed load]\n...\nx0 = 0x1\nFound by: scanning\n-[Feed run]\n", "-[Feed load], -[Feed run]"},
      {"| -[Feed load] |\n# -[Feed run]\n", "-[Feed load], -[Feed run]"},
      {"-[Feed load]\n-[Feed " + std::string(3000, 'a') + "]\n", "-[Feed load]"},
      {"It\nwent\nlike\nthis\n-[Feed load]\n", ""},
  });
}

TEST(ReportStacks, AnExcerptGoesOnWhileItsNumbersRise) {
  expectStacks({
      {"1 A 0x10000 one\n2 A 0x20000 two\n", "one, two"},
      {"1 A 0x10000 one\n", "one"},
      {"2 A 0x10000 one\n3 A 0x20000 two\n", "?, one, two"},
      {"1 A 0x10000 one\n2 A thunk for closure\n", "one, thunk for closure"},
      {"1 A 0x10000 one\n1 A 0x20000 other\n", "one"},
      {"1 A 0x10000 one\n-[Feed run]\n", "one, -[Feed run]"},
      {"1 2 3 go\n", ""},
  });
}

TEST(ReportThreads, TheHeadingSaysWhichCrashed) {
  const std::string stack = "\n0 A 0x10000 one + 4\n\n";
  const std::string idle = "Thread 0:\n0 A 0x20000 wait + 4\n1 A 0x30000 idle + 4\n\n";
  expectCrashedThreads({
      {idle + "Thread 3 Crashed:" + stack, "3: one"},
      {idle + "Thread 3 Crashed" + stack, "3: one"},
      {idle + "Thread 3 (crashed)" + stack, "3: one"},
      {"Crashed: com.apple.main-thread" + stack + idle, "one"},
      {"It Crashed:\nThread and all\n\n\nas\nyou\nsee\nhere\n" + idle + "Thread 3 Crashed:" + stack, "3: one"},
      // Without one, the report's own statement, or else the first stack.
      {"Crashed Thread: 3\n\n" + idle + "Thread 3:" + stack, "3: one"},
      {"Triggered by Thread: 3\n\n" + idle, ""},
      {"Exception Type: EXC_BAD_ACCESS\n\n" + idle, ""},
      {"Exception Type: EXC_BAD_ACCESS\n" + stack, "one"},
      {idle + "Thread 3:" + stack, "0: wait, idle"},
      {"Problematic frame:\n# C [libA.dylib+0x10] one+0x4\n\nSee below.\nNative frames:\n"
       "C [libA.dylib+0x10] one+0x4\nC [libA.dylib+0x80] two+0x4\n",
       "one, two"},
  });
}

TEST(ReportThreads, ANumberThatEndsTheLineAboveAHeadingIsNotTheThreads) {
  expectCrashedThreads({
      {"# Version: 2.17\n\nCrashed: com.apple.main-thread\n0 A 0x10000 one + 4\n", "one"},
      {"Thread\n17\nCrashed:\n0 A 0x10000 one + 4\n", "17: one"},
  });
}

TEST(ReportThreads, OneFrameInProseIsAStackOnlyInLibobjcOrBesideACrash) {
  expectCrashedThreads({
      {"-[Feed load]\n", ""},
      {"It crashed here\n-[Feed load]\n", "-[Feed load]"},
      {"objc_msgSend + 32\n", "objc_msgSend"},
      {"objc_msgSend\n", ""},
      {"objc_msgSend\ndo_work\n", "objc_msgSend, do_work"},
      {"do_this\ndo_that\ndo_more\n", ""},
      {"SIGSEGV\ndo_this\ndo_that\n", ""},
      {"SIGSEGV\ndo_this\ndo_that\ndo_more\n", "do_this, do_that, do_more"},
  });
}

TEST(ReportThreads, InADebuggerTheFirstRealStopCounts) {
  const auto stop = [](const char* reason, const char* frames) {
    return fmt::format("* thread #1, stop reason = {}\n{}\nThread\n", reason, frames);
  };
  const std::string fault = stop("EXC_BAD_ACCESS", "frame #0: 0x1000 A`one");
  const std::string pause = stop("breakpoint 1.1", "frame #0: 0x5000 A`start");
  expectCrashedThreads({
      {pause, "start (paused)"},
      {pause + fault, "one"},
      {fault + pause, "one"},
      {pause + stop("step over", "frame #0: 0x6000 A`next"), "start (paused)"},
      {pause + stop("signal SIGABRT", ""), "start (paused)"},
      {fault + stop("EXC_BAD_ACCESS", "frame #0: 0x1000 A`one\nframe #1: 0x2000 A`two"), "one, two"},
      {fault + stop("signal SIGABRT", "frame #0: 0x7000 A`abort\nframe #1: 0x2000 A`two"), "one"},
      {fault + "Native frames:\nC [libA.dylib+0x80] two+0x4\n", "one"},
  });
}

}  // namespace
}  // namespace objc_isa::crash
