// What `crash` concludes from a report's exception, stack and messages, what it doubts, and what it advises.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

struct Told {
  std::string head;  // All that comes before the stack.
  std::vector<std::string> frames;
  std::string fields;
};

void expectVerdicts(const std::vector<Told>& rows) {
  for (const Told& row : rows) {
    std::string report = row.head + "\n\nThread 0 Crashed:\n";
    for (size_t index = 0; index < row.frames.size(); ++index)
      report += fmt::format("{}   {}\n", index, row.frames[index]);
    SCOPED_TRACE(report);
    expectAnswer(nullptr, "crash -", report + "\n", row.fields);
  }
}

std::string headOf(const char* type, const std::string& message = "") {
  return fmt::format("Exception Type: {}\n{}{}\n", type, message.empty() ? "" : "Application Specific Information:\n",
                     message);
}

std::string faultAt(Word address, const Registers& registers = {}) {
  std::string head = fmt::format("Code Type: ARM-64\nException Type: SIGSEGV\nSubtype: at {:#x}\n", address);
  if (!registers.empty()) head += "Thread State:";
  for (const auto& [name, value] : registers) head += fmt::format(" {}: {:#x}", name, value);
  return head + "\n";
}

std::string inLibobjc(const std::string& symbol, int offset = 32) {
  return fmt::format("libobjc.A.dylib {} + {}", symbol, offset);
}

constexpr Word kSomeObject = 0x600003a04560;
constexpr Word kSomeClass = 0x5a3b8e07c810;
constexpr Word kStackTop = 0x16f000000;
const char* const kInApp = "Notes -[Importer run] + 4";
const char* const kInKill = "libsystem_kernel.dylib __pthread_kill + 8";
const char* const kInSystem = "CoreFoundation CFRunLoopRun + 4";
const char* const kUnnamed = "libobjc.A.dylib + 0x9820";

TEST(Verdicts, AnUncaughtExceptionIsTheProgramsOnlyIfItIsNoUnrecognizedSelector) {
  const auto uncaught = [](const std::string& rest) {
    return headOf("SIGABRT", "Terminating app due to uncaught exception " + rest);
  };
  const std::string thrown = "Last Exception Backtrace:\n0 CoreFoundation __exceptionPreprocess + 4\n1 " +
                             inLibobjc("objc_exception_throw") + "\n2 Notes thrower + 4\n";
  expectVerdicts({
      {uncaught("'E', reason: 'index 3 is beyond the"), {kInKill}, "cause=not-objc; verdict~threw"},
      {uncaught("'E', reason: '-[A b]: bad'"), {kInKill}, "cause=not-objc; verdict~threw"},
      {uncaught("'E', reason: '-[Importer run]: unrec"), {kInKill}, "cause=unknown; verdict~reason is not here"},
      {uncaught("of type std::runtime_error"), {kInKill}, "cause=not-objc; verdict~C++"},
      {"Terminating app due to uncaught exception 'E', reason: 'no'", {}, "verdict~threw"},
      {thrown + "3 Notes main + 4\n", {}, "verdict~threw; app_frame=thrower; evidence~thrower"},
      {thrown, {}, "cause=unknown; verdict~reason is not here"},
      {thrown + "3 CoreFoundation ___forwarding___ + 4\n", {}, "cause=unrecognized-selector; notes~not in the report"},
  });
}

TEST(Verdicts, AnAbortIsPutDownToWhoeverCalledIt) {
  const std::string abort = headOf("SIGABRT");
  expectVerdicts({
      {abort, {kInKill, kInApp}, "cause=not-objc; confidence=likely; verdict~called abort"},
      {headOf("SIGTRAP"), {kInApp}, "cause=not-objc; verdict~trapped; evidence!~called from"},
      {abort, {kInKill, "libsystem_malloc.dylib malloc_report + 4"}, "confidence=possible; verdict~heap damaged"},
      {abort, {kInKill, inLibobjc("class_addIvar"), kInApp}, "verdict~libobjc stopped"},
      {abort + "Termination Reason: Namespace OBJC", {kInKill, kInApp}, "verdict~libobjc stopped"},
      {abort, {kInKill}, "verdict~stack that says why is missing"},
      {abort, {kInKill, "libsystem_platform.dylib _sigtramp + 4", kInApp}, "verdict~signal handler"},
      {faultAt(32), {inLibobjc("objc_release"), "libsystem_platform.dylib _sigtramp + 4"}, "cause=freed-object"},
      {headOf("SIGKILL"), {inLibobjc("objc_msgSend")}, "cause=not-objc; confidence=certain"},
      {faultAt(32), {}, "verdict~stack is missing; evidence~subject:fault; evidence!~stopped in"},
  });
}

TEST(Verdicts, TheCallerOfTheRuntimesAbortImpliesItsMessage) {
  const auto calledBy = [](const char* symbol, const char* fields) {
    return Told{headOf("SIGABRT"), {kInKill, inLibobjc("_objc_fatal"), inLibobjc(symbol), kInApp}, fields};
  };
  expectVerdicts({
      calledBy("performForkChildInitialize", "cause=fork-safety; confidence=likely"),
      calledBy("AutoreleasePoolPage::badPop", "cause=corrupt-pool; verdict~popped"),
      calledBy("AutoreleasePoolPage::busted", "cause=corrupt-pool; verdict~damaged"),
      {headOf("SIGABRT"), {inLibobjc("lookUpImpOrForward"), kInApp}, "cause=unknown-class"},
      {headOf("SIGTRAP"), {inLibobjc("lookUpImpOrForward"), kInApp}, "cause=unknown"},
  });
}

TEST(Verdicts, AMessageGivesOnlyTheFieldsThatItNames) {
  const auto saying = [](const std::string& message, const char* fields, const char* caller = kInApp) {
    return Told{headOf("SIGABRT", message), {kInKill, caller}, fields};
  };
  const std::string unrecognized = " speak]: unrecognized selector sent to instance 0x30";
  const std::string weak = "Cannot form weak reference to instance (0x30) of class ";
  expectVerdicts({
      saying("-[Son" + unrecognized,
             "class=Son; selector=speak; evidence/0/value=0x30; evidence/1/value=speak; evidence!~class word; "
             "notes~wrong object; next~-ObjC; evidence~subject:message"),
      saying("-[NSNull" + unrecognized, "next~JSON; notes!~wrong object"),
      saying("Attempt to use unknown class 0x30.",
             "class=null; selector=null; evidence/0/subject=class word; evidence/1/subject=stopped in"),
      saying("Memory corruption in class list", "cause=corrupt-cache; confidence=likely"),
      saying(weak + "NSFont.", "cause=weak-unavailable; confidence=possible; notes~deallocating; evidence!~decides"),
      saying(weak + "NSFont.", "cause=freed-object; notes!~forbids", "Notes -[Importer dealloc] + 4"),
      saying(weak + "Son.", "cause=freed-object; confidence=likely; notes~forbids"),
      {faultAt(32) + "Application Specific Information:\nsaid\n", {kInApp}, "evidence!~subject:message"},
      {headOf("SIGABRT"), {kInKill, kInApp}, "evidence!~subject:message; evidence!~subject:fault; notes=[]"},
  });
}

TEST(Verdicts, AClassInTwoImagesIsTheCauseOnlyIfItExplainsTheCrash) {
  const std::string twice = "objc[1]: Class Son is implemented in both /a/One and /b/Two. One will be used.\n";
  expectVerdicts({
      {twice, {}, "cause=duplicate-class; confidence=certain; notes~a warning"},
      {twice + headOf("SIGABRT"), {kInKill, kInApp}, "cause=not-objc; evidence~both One and Two"},
      {twice + "-[Son speak]: unrecognized selector sent to instance 0x30",
       {},
       "cause=duplicate-class; confidence=likely; notes!~a warning"},
  });
}

TEST(Verdicts, AFaultOutsideTheMessenger) {
  const std::string tag = headOf("EXC_BAD_ACCESS (EXC_ARM_MTE_TAGCHECK_FAIL)");
  expectVerdicts({
      {faultAt(32), {inLibobjc("objc_loadWeakRetained")}, "cause=freed-object; verdict~reached objc_loadWeakRetained"},
      {faultAt(32), {inLibobjc("objc_autoreleasePoolPop")}, "verdict~pool faulted"},
      {faultAt(32), {inLibobjc("realizeClass"), inLibobjc("lookUpImpOrForward")}, "verdict~hold up as a class"},
      {faultAt(32), {kInApp}, "cause=not-objc; verdict~in Notes; next~ordinary code; notes!~registers"},
      {faultAt(32), {"do_work + 4"}, "cause=unknown; verdict~list of images"},
      {faultAt(32), {"??? 0x5150 ???"}, "verdict~no known image"},
      {faultAt(32), {"0x5150"}, "verdict~no known image"},
      {faultAt(32), {"0x0"}, "verdict~pc is nil"},
      {tag, {inLibobjc("class_addIvar")}, "cause=freed-object; verdict~overrun"},
      {tag, {kInApp}, "cause=not-objc; verdict~memory-tag"},
  });
}

TEST(Verdicts, AStackOverflowsAtItsPointerOrInRecursion) {
  const std::vector<std::string> recursion(9, kInApp);
  const std::string atGuard = faultAt(kStackTop - 16, {{"sp", kStackTop}, {"x0", kSomeObject}});
  const std::string image = "Binary Images:\n0x16efff000 - 0x16effffff Notes <1> /Notes\n";
  expectVerdicts({
      {atGuard, {kInApp}, "verdict~stack overflowed; confidence=likely"},
      {atGuard, {inLibobjc("objc_msgSend")}, "verdict!~overflowed"},
      {atGuard, {std::string(kInApp) + "\n\n" + image}, "verdict!~overflowed"},
      {faultAt(kStackTop), recursion, "verdict~stack overflowed; confidence=possible"},
      {faultAt(kStackTop), {kInApp}, "verdict!~overflowed"},
      {faultAt(32), recursion, "verdict!~overflowed"},
  });
}

TEST(Verdicts, WithoutAnExceptionTheStackOnlySuggests) {
  const std::string doubt = "; notes~a fault at all";
  expectVerdicts({
      {"", {inLibobjc("objc_msgSend"), kInApp}, "cause=freed-object; confidence=possible" + doubt},
      {"", {kInKill, kInApp}, "verdict~trapped; confidence=possible" + doubt},
      {"", {inLibobjc("_objc_fatal"), kInApp}, "verdict~libobjc stopped" + doubt},
      {"", {"CoreFoundation ___forwarding___ + 4"}, "verdict~forwarding traps" + doubt},
      {"", {"libsystem_kernel.dylib mach_msg2_trap + 8"}, "verdict~waiting in the kernel"},
  });
  expectAnswer(nullptr, "crash -", "stop reason = breakpoint 1.1\nframe #0: Foundation`THE_PROCESS_HAS_FORKED + 4\n",
               "cause=unknown; verdict~paused");
}

TEST(Verdicts, ACallerThatKeepsObjectsUnretainedIsNamed) {
  const std::string kvo = "Foundation KVO_IS_RETAINING_ALL_OBSERVERS_AN_OBSERVER_WAS_OVERRELEASED + 4";
  const std::string zombie = headOf("SIGTRAP", "-[Son retain]: message sent to deallocated instance 0x30");
  expectVerdicts({
      {faultAt(32), {inLibobjc("objc_retain"), kvo}, "confidence=likely; verdict~KVO; next~remove the observer"},
      {zombie, {kvo}, "confidence=certain; evidence~KVO was retaining; next~Zombies instrument"},
      {faultAt(32),
       {inLibobjc("objc_msgSend"), "UIKit -[UIApplication sendAction:to:from:forEvent:] + 4"},
       "confidence=possible; evidence~a control; next~control's target"},
      {faultAt(32), {inLibobjc("objc_retain"), kInApp, kvo}, "evidence!~subject:caller; next~NSZombieEnabled"},
      {faultAt(32), {kvo}, "cause=not-objc; evidence!~subject:caller"},
  });
}

TEST(Verdicts, AStaleExecutor) {
  const std::string type = "libswiftCore.dylib swift_getObjectType + 4";
  const std::string check = "libswift_Concurrency.dylib swift_task_isMainExecutorImpl + 4";
  const std::vector<std::string> frames{inLibobjc("objc_msgSend"), type, check};
  const std::string swallowed = "SOME_OTHER_THREAD_SWALLOWED_AT_LEAST_ONE_EXCEPTION";
  expectVerdicts({
      {faultAt(32), frames,
       "cause=stale-executor; confidence=possible; notes~caught earlier; evidence!~no object lives"},
      {faultAt(32) + swallowed, frames, "confidence=likely; evidence~AppKit swallowed; notes!~caught earlier"},
      {faultAt(32, {{"x0", kStackTop + 64}, {"sp", kStackTop}}), frames, "confidence=likely; evidence~no object lives"},
      {faultAt(32), {type, check}, "cause=stale-executor"},
      {faultAt(32), {type, kInApp}, "cause=not-objc"},
      {faultAt(32), {check}, "cause=not-objc"},
      {headOf("SIGKILL"), {type, check}, "cause=not-objc"},
  });
}

TEST(Verdicts, AWaitForInitializeAndAFork) {
  const std::string wait = "libsystem_kernel.dylib __ulock_wait + 8";
  const std::string initialize = inLibobjc("initializeNonMetaClass");
  const std::string child = "crashed on child side of fork pre-exec";
  const std::string refusal = "CoreFoundation __THE_PROCESS_HAS_FORKED_AND_YOU_CANNOT + 4";
  expectVerdicts({
      {headOf("SIGKILL"), {wait, initialize, kInApp}, "cause=initialize-deadlock; confidence=possible"},
      {headOf("SIGKILL"), {inLibobjc("waitForInitializeToComplete")}, "cause=initialize-deadlock"},
      {headOf("SIGKILL"), {wait, kInApp, initialize}, "cause=not-objc"},
      {headOf("SIGSEGV"), {wait, initialize, kInApp}, "cause=not-objc"},
      {headOf("SIGTRAP"), {refusal}, "cause=fork-safety; confidence=likely; notes!~parent"},
      {headOf("SIGSEGV", child), {kInSystem}, "cause=fork-safety; confidence=possible; notes~parent"},
      {headOf("SIGSEGV", child), {kInApp}, "cause=not-objc"},
      {headOf("SIGABRT", child), {kInKill, kInSystem}, "cause=not-objc"},
      {headOf("SIGABRT", child) + "Namespace OBJC", {kInKill, kInApp}, "cause=fork-safety; confidence=likely"},
      {headOf("SIGTRAP", "Attempt to use unknown class 0x30."), {refusal}, "cause=unknown-class"},
  });
}

TEST(Verdicts, ObjcStoreStrongsMarkerShowsARace) {
  constexpr Word kMarker = 0x400000000000bad0;
  const std::string zombie = "-[Son speak]: message sent to deallocated instance 0xbad0\n";
  expectVerdicts({
      {faultAt(kMarker + 32), {kInApp}, "cause=property-race"},
      {faultAt(kMarker), {inLibobjc("objc_retain"), inLibobjc("objc_storeStrong")}, "evidence~subject:marker"},
      {faultAt(kMarker) + "Application Specific Information:\nchild side of fork\n",
       {kInSystem},
       "cause=property-race"},
      {headOf("SIGTRAP", zombie), {kInApp}, "cause=freed-object"},
  });
}

TEST(Verdicts, WhatOnlyLooksLikeDamageIsPointedOut) {
  const Registers constants{{"x21", 0xa1a1a1a1}, {"x22", 0xa3a3a3a3a3a3a3a3}, {"x23", 0x0f00ffffffffffff}, {"x24", 1}};
  const std::string pop = inLibobjc("AutoreleasePoolPage::releaseUntil");
  expectVerdicts({
      {faultAt(32, constants), {pop}, "harmless/0=x21, x22, x23 (constants of the pool's loop)"},
      {faultAt(32, constants), {kInApp}, "harmless=[]"},
      {faultAt(32, {{"far", 32}}), {pop}, "harmless=[]"},
      {faultAt(32, {{"far", 48}}), {pop}, "harmless~later exception"},
      {faultAt(32) + "(possible pointer authentication failure)", {kInApp}, "harmless~high bits"},
      {headOf("EXC_BAD_ACCESS (EXC_I386_GPFLT)"), {kInApp}, "harmless~general-protection"},
  });
}

TEST(Verdicts, TheOccasionAndTheSelectorDependOnTheFunction) {
  const std::string named = "x1: 0x1000 \"speak\"\n";
  const std::string cache = faultAt(kSomeClass + 16, {{"x0", kSomeObject}, {"x16", kSomeClass}});
  const std::string bits = faultAt(kSomeClass + 32, {{"x0", kSomeObject}, {"x17", kSomeClass}});
  const std::string send = inLibobjc("objc_msgSend");
  const std::string reported = "selector name: speak\n";
  expectVerdicts({
      {cache + named, {send}, "verdict~when it was sent speak; evidence~register:x1 value:speak; notes!~selector's"},
      {cache + reported + "x1: 0x1000\n", {send}, "selector=speak; notes!~selector's name"},
      {cache + "x1: 0x1000\n", {send}, "verdict~sent a message; selector=null; notes~selector's name"},
      {cache, {send}, "notes!~selector's name; notes!~registers, which; evidence!~subject:selector"},
      {bits + named, {inLibobjc("objc_release")}, "verdict~when it reached objc_release; selector=null"},
      {bits + named, {inLibobjc("objc_opt_respondsToSelector")}, "verdict~when it reached; selector=speak"},
      {bits, {inLibobjc("objc_release"), inLibobjc("objc_autoreleasePoolPop")}, "verdict~when the autorelease pool"},
      {bits, {kUnnamed}, "verdict~when the runtime read it"},
      // The reporter names a selector only for the messenger.
      {faultAt(32) + reported, {kUnnamed}, "cause=freed-object; verdict~sent speak"},
      {faultAt(32) + reported, {kInApp}, "cause=not-objc"},
      {faultAt(32), {kUnnamed}, "cause=unknown; verdict~no symbol"},
      {faultAt(32, {{"x0", 0}}), {send}, "cause=unknown; verdict~nil"},
      {faultAt(32, {{"x0", 0}}), {inLibobjc("objc_release")}, "cause=bad-pointer"},
  });
}

TEST(Verdicts, TheEvidenceSaysWhichLoadFaultedAndWhatItsWordsAre) {
  const auto sent = [](Word fault, Registers registers, const std::string& fields) {
    registers.try_emplace("x0", kSomeObject);
    return Told{faultAt(fault, registers), {inLibobjc("objc_msgSend", 24)}, fields};
  };
  const Word text = 0x2020216f6c6c6548;  // "Hello!  "
  const Word masked = text & 0x7ffffffffff8;
  expectVerdicts({
      sent(kSomeObject, {}, "evidence~on loading its isa; evidence/0/register=x0; evidence/2/subject=stopped in"),
      sent(kSomeClass + 16, {{"x16", kSomeClass}},
           "evidence~class word + 0x10, the class's cache; evidence/1/register=x16; notes~known only in part"),
      sent(16, {{"x16", 0}, {"x14", 0}}, "evidence/1/subject=isa word; evidence/1/meaning~zero; notes!~overwritten"),
      sent(masked + 16, {{"x16", masked}, {"x14", text}}, "confidence=possible; evidence~Hello!"),
      sent(0x7770, {{"x16", kSomeClass}}, "evidence~after the isa; notes~first word is not known; confidence=possible"),
      sent(0x7770, {{"x13", 0x7770}, {"x16", kSomeClass}}, "evidence~a bucket; notes~a real class"),
      sent(0x7770, {{"x13", 0x7770}, {"x16", 0}}, "confidence=likely; notes!~a real class"),
      sent(16, {{"x16", 0}, {"x0", text}}, "cause=bad-pointer; verdict~Hello!"),
      sent(16, {{"x16", 0}, {"x0", kSomeObject + 4}}, "cause=bad-pointer; verdict~aligned to 8"),
      {faultAt(kSomeClass + 16), {inLibobjc("objc_msgSend")}, "notes~the registers, which the report lacks"},
      {faultAt(0x7770), {inLibobjc("objc_msgSend", 24)}, "load=null; evidence!~receiver; notes~never was an object"},
      {faultAt(0), {inLibobjc("objc_msgSend", 24)}, "cause=freed-object"},
  });
}

TEST(Verdicts, ATagFaultOnTheReceiverIsAUseAfterFree) {
  const auto tagged = [](Word fault, const Registers& registers, const char* fields) {
    std::string head = faultAt(fault, registers);
    return Told{head.insert(head.find("SIGSEGV"), "EXC_ARM_MTE_TAGCHECK_FAIL "), {inLibobjc("objc_msgSend")}, fields};
  };
  expectVerdicts({
      tagged(kSomeObject, {{"x0", kSomeObject}}, "cause=freed-object; confidence=likely; evidence~memory tag"),
      tagged(0x7770, {{"x0", kSomeObject}, {"x13", 0x7770}, {"x16", kSomeClass}}, "load=bucket; evidence!~memory tag"),
  });
}

}  // namespace
}  // namespace fake
