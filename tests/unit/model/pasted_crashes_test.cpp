// What `crash` makes of pasted text: Swift's last words, the frames that it shows, and the advice that it gives.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

using PasteRows = std::vector<std::pair<std::string, std::string>>;

void expectOfPastes(const PasteRows& rows) {
  for (const auto& [text, fields] : rows) {
    SCOPED_TRACE(text);
    expectAnswer(nullptr, "crash -", text + "\n", fields);
  }
}

// Each frame is "IMAGE`SYMBOL…".
std::string lldbStop(const std::string& reason, const std::vector<std::string>& frames) {
  std::string text = "* thread #1, stop reason = " + reason;
  for (size_t index = 0; index < frames.size(); ++index)
    text += fmt::format("\n  frame #{}: {:#x} {}", index, 0x102a41000 + (4 * index), frames[index]);
  return text;
}

TEST(SwiftsLastWords, AnUnownedReferenceToADeadObject) {
  const std::string lead = "Fatal error: Attempted to read an unowned reference but ";
  const std::string named = lead + "object 0x600001205d40 was already deallocated\n";
  const std::string stop = lldbStop(
      "signal SIGABRT", {"libsystem_c.dylib`abort + 104", "libswiftCore.dylib`swift::fatalError(unsigned int) + 32",
                         "libswiftCore.dylib`swift::swift_abortRetainUnowned(void const*) + 32",
                         "Notes`closure #1 in Feed.load() at Feed.swift:42:5"});
  expectOfPastes({
      {named, "cause=freed-object; confidence=certain; receiver=0x600001205d40; next~weak; evidence~Fatal error"},
      {lead + "the object was already destroyed", "cause=freed-object; confidence=certain; receiver=null"},
      {named + stop, "confidence=certain; app_frame=closure #1 in Feed.load(); app_source=Feed.swift:42"},
      {stop, "cause=freed-object; confidence=likely; evidence!~libswiftCore"},
  });
}

TEST(SwiftsLastWords, OnlyALineThatIsSwiftsCounts) {
  const std::string said = "cause=not-objc; confidence=certain; evidence/0/meaning=";
  const auto whole = [&](const std::string& line) { return std::pair(line, said + line); };
  expectOfPastes({
      whole("Notes/Feed.swift:42: Fatal error: Index out of range"),
      whole("Notes/Feed.swift:42: Precondition failed"),
      whole("Notes/Feed.swift:42: Assertion failed: no title"),
      whole("Fatal error: no title: file Feed.swift, line 42"),
      whole("Thread 1: Fatal error: Unexpectedly found nil while unwrapping an Optional value"),
      {"Fatal error at launch\nFeed.swift:42: Fatal error", said + "Feed.swift:42: Fatal error"},
      {lldbStop("Fatal error: no title", {}), said + "Fatal error: no title"},
      {lldbStop("Swift runtime failure: arithmetic overflow", {}), said + "Swift runtime failure: arithmetic overflow"},
      {"PHP Fatal error: Uncaught TypeError", "error~not a crash report"},
      {"Assertion failed: (size), function load, file feed.c, line 42.", "error~not a crash report"},
  });
}

TEST(SwiftsLastWords, AFailedCheckIsNoMemoryFault) {
  const std::string nil = "Unexpectedly found nil while unwrapping an Optional value";
  const std::string own = "Notes`Feed.load() at Feed.swift:42:5";
  const std::string trap = "EXC_BREAKPOINT (code=1, subcode=0x102a41000)";
  expectOfPastes({
      {lldbStop("Fatal error: " + nil, {"libswiftCore.dylib`_swift_runtime_on_report",
                                        "libswiftCore.dylib`_swift_stdlib_reportFatalErrorInFile + 204", own}),
       "verdict~optional that was nil; next~guard let; notes!~freed; evidence/1/meaning~Feed.load()"},
      {lldbStop(trap, {"Notes`Swift runtime failure: " + nil + " at <compiler-generated>:0 [inlined]", own}),
       "verdict~optional that was nil; confidence=likely; app_frame=Feed.load()"},
      {lldbStop(trap, {"libswiftCore.dylib`_assertionFailure(_:_:file:line:flags:) + 236", own}),
       "verdict~Swift code stopped; confidence=likely; next!~guard let"},
      {lldbStop(trap, {own}), "verdict~the code trapped"},
  });
}

TEST(ShownFrames, TheAppsIsShownOnce) {
  const std::string fault = "EXC_BAD_ACCESS (code=1, address=0x4010)";
  const std::string runtime = "libobjc.A.dylib`objc_sync_enter + 16";
  const std::string own = "Notes`-[Feed load] + 8";
  expectOfPastes({
      {lldbStop(fault, {runtime, "CoreFoundation`-[NSArray copy] + 8", own}),
       "evidence/1/subject=called from; evidence/2/subject=in your code; evidence/2/meaning=-[Feed load] + 8 (Notes)"},
      {lldbStop(fault, {runtime, own}), "evidence~called from; evidence!~in your code; app_frame=-[Feed load]"},
      {lldbStop(fault, {own}), "evidence!~called from; evidence!~in your code; app_frame=-[Feed load]"},
      {lldbStop(fault, {runtime, "com.apple.AppKit`-[NSView display] + 8"}), "app_frame=null; app_source=null"},
  });
}

TEST(ShownFrames, EachSpellingOfASourceLine) {
  const auto with = [](const std::string& tail, const std::string& source) {
    return std::pair("Thread 0 Crashed:\n0 Notes 0x102a41000 -[Feed load] " + tail, "app_source=" + source);
  };
  const auto inJson = [](const std::string& members, const std::string& source) {
    return std::pair(R"({"usedImages":[{"name":"Notes"}],"threads":[{"triggered":true,"frames":[{"imageIndex":0,)" +
                         members + "}]}]}",
                     "app_source=" + source);
  };
  expectOfPastes({
      with("+ 36 (Feed.m:481)", "Feed.m:481; evidence/0/meaning=-[Feed load] + 36 (Notes) at Feed.m:481"),
      with("at /src/Feed.mm:481:7 [opt]", "Feed.mm:481"),
      with("[feed.cc : 481 + 0x4]", "feed.cc:481"),
      with("+ 36 (Feed.m:481) (Cell.m:7)", "Feed.m:481"),
      with("+ 36", "null"),
      with("+ 36 (Feed.m:0)", "null"),
      with("(Feed.m + 36", "null"),
      with("at example.com:443", "null"),
      with("+ 36\nCell.m:7: logged", "null"),
      inJson(R"("sourceFile":"Feed.m","sourceLine":481)", "Feed.m:481"),
      inJson(R"("filename":"Feed.m","lineno":481)", "Feed.m:481"),
      inJson(R"("sourceLine":481)", "null"),
  });
}

TEST(ShownFrames, APathWithItsFoldersLeftOutDoesNotMakeAnImageTheApps) {
  const auto in = [](const std::string& name, const std::string& path, const std::string& frame) {
    return std::pair(fmt::format(R"({{"usedImages":[{{"name":"{0}","path":"{1}{0}"}}],"threads":[{{"triggered":true,)"
                                 R"("frames":[{{"imageIndex":0,"symbol":"draw"}}]}}]}})",
                                 name, path),
                     "app_frame=" + frame);
  };
  expectOfPastes({
      in("UIKitCore", "/Volumes/VOLUME/*/UIKitCore.framework/", "null"),
      in("UIKitCatalog", "/Users/USER/*/UIKitCatalog.app/", "draw"),
      in("UIKitCatalog", "/opt/", "draw"),
      in("Notes", "/Users/USER/*/", "draw"),
      in("libobjc.A.dylib", "/opt/", "null"),
  });
}

TEST(Advice, ForAnUnrecognizedSelector) {
  const auto sent = [](const std::string& method, const std::string& receiver) {
    return fmt::format("-[{}]: unrecognized selector sent to instance {}", method, receiver);
  };
  expectOfPastes({
      {sent("__NSCFNumber length", "0xb000000000000012"), "next~another class; notes!~reused"},
      {sent("__NSCFNumber dog_bark", "0x127"), "next~-ObjC; notes!~reused"},
      {sent("Dog length", "0x600001205d40"), "next~another class; notes~reused"},
      {sent("NSNull length", "0x206db76c0"), "next~null in JSON; notes!~reused"},
  });
}

TEST(Advice, ForWhatIsNotTheRuntimes) {
  const std::string thrown = "Terminating app due to uncaught exception 'NSInternalInconsistencyException', reason: ";
  const auto stopped = [](const std::string& exception, const std::string& note, const std::string& symbol) {
    return fmt::format("Exception Type: {}\n{}\n\nThread 0 Crashed:\n0 CoreFoundation 0x180401000 {} + 8", exception,
                       note, symbol);
  };
  const std::string note = "Error: pointer authentication trap DA";
  expectOfPastes({
      {thrown + "'An instance 0x7a1ac870 of class Dog was deallocated while key value observers were still registered'",
       "cause=not-objc; verdict~KVO; next~remove the observer"},
      {thrown + "'no title'", "cause=not-objc; next~exception's reason"},
      {stopped("EXC_BREAKPOINT", note, "__CF_IS_OBJC"), "cause=not-objc; evidence~authentication trap; next~CF object"},
      {stopped("EXC_BREAKPOINT", "", "CFRunLoopRun"), "verdict~the code trapped"},
      {stopped("EXC_BAD_ACCESS", note, "CFRunLoopRun"), "evidence!~authentication; next=debug it as ordinary code"},
  });
}

TEST(Advice, AThreadIsChosenAsTheHostChoosesOne) {
  Process process;
  process.threads = {{{"pc", process.app.addFunction("idle")}}};
  process.expect("crash", "next~with --thread");
  process.selectedThread = 0;
  process.expect("crash", "next~with `thread select`");
  expectAnswer(nullptr, "crash - --thread 9", "Feed.swift:42: Fatal error\n", "error~leave out --thread");
}

}  // namespace
}  // namespace fake
