// Which thread of a process crashed, and what its stack and memory say.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

// ESR_ELx: a data abort from EL0, and its WnR bit.
constexpr Word kReadFault = 0x92000006;
constexpr Word kWriteFault = kReadFault | 0x40;

struct Stopped : Process {
  explicit Stopped(Cpu kind = Cpu::Arm64e)
      : Process(kind),
        work(app.addFunction("work")),
        caller(app.addFunction("caller")),
        send(libobjc.symbols.at("_objc_msgSend")) {}

  Registers faulting(Word address, Word syndrome = kReadFault) const {
    return {{"pc", work}, {"far", address}, {"esr", syndrome}, {"sp", stack.start + 0x100}};
  }

  Word work, caller, send;
};

TEST(Threads, AFaultThatWasServedIsNoCrashButAWriteToAConstantIs) {
  Stopped process;
  process.threads = {process.faulting(process.heap.start, kWriteFault), process.faulting(process.app.text.start)};
  process.expect("crash", "cause=unknown; fault_address!~0x");
  process.threads.push_back(process.faulting(process.app.text.start, kWriteFault));
  process.expect("crash", "cause=not-objc; thread=3; fault_address=" + hex(process.app.text.start));
}

TEST(Threads, OnIntelTheErrorCodeSaysThatItWasAWrite) {
  Stopped process(Cpu::Intel);
  process.threads = {{{"rip", process.work}, {"trapno", 14}, {"err", 4}, {"faultvaddr", process.app.text.start}}};
  process.expect("crash", "cause=unknown");
  process.threads[0]["err"] = 6;
  process.expect("crash", "cause=not-objc");
}

TEST(Threads, AFaultInUnmappedMemoryBeatsOneInMemoryThatWasNotSaved) {
  Stopped process;
  process.heap.isSaved = false;
  process.threads = {
      {{"pc", process.work}}, process.faulting(process.heap.start), process.faulting(process.heap.start)};
  process.expect("crash", "thread=2");
  process.threads.push_back(process.faulting(0xdead0000));
  process.expect("crash", "thread=4");
  process.selectedThread = 2;
  process.expect("crash", "thread=3");
  process.selectedThread = 0;
  process.expect("crash", "thread=4");
}

TEST(Threads, TheMessengerHasNoFrameSoItsCallerIsInTheLinkRegister) {
  Stopped process;
  const Word frame = process.stack.add({0, process.work + 8});
  process.threads = {process.faulting(0xdead0000)};
  process.threads[0].merge(Registers{{"x0", 0xdead0000}, {"lr", process.caller + 4}, {"fp", frame}});
  process.threads[0]["pc"] = process.send + 8;
  process.expect("crash", "cause=bad-pointer; evidence~caller + 4");
  // Once a function has made a call, the link register points back into it, and its caller is in its frame record.
  const Word storeWeak = process.libobjc.addFunction("objc_storeWeak");
  process.threads[0]["pc"] = storeWeak + 16;
  process.threads[0]["lr"] = storeWeak + 12;
  process.expect("crash", "evidence!~objc_storeWeak + 12; evidence~work + 8");
}

TEST(Threads, OnIntelItsCallerIsOnTopOfTheStack) {
  Stopped process(Cpu::Intel);
  const Word top = process.stack.add({process.caller + 5});
  process.threads = {
      {{"rip", process.send}, {"trapno", 14}, {"faultvaddr", 0xdead0000}, {"rdi", 0xdead0000}, {"rsp", top}}};
  process.expect("crash", "cause=bad-pointer; evidence~caller + 5");
}

TEST(Threads, AChainOfFramesMustRise) {
  Stopped process;
  const Word inside = process.libobjc.addFunction("objc_storeWeak");
  const Word below = process.stack.add({0, process.caller + 4});
  const Word frame = process.stack.add({below, inside + 8});
  process.threads = {process.faulting(0xdead0000)};
  process.threads[0]["pc"] = inside;
  process.threads[0]["fp"] = frame;
  process.expect("crash", "evidence!~caller");
  process.put(frame, frame);
  process.expect("crash", "evidence!~caller");
  process.put(frame, process.stack.add({0, process.caller + 4}));
  process.expect("crash", "evidence~caller + 4");
}

// crashreporter_annotations_t: version, message, signature_string, backtrace, message2.
TEST(Threads, AnAbortIsExplainedByTheMessageThatSaysSomething) {
  Stopped process;
  const Word libc = process.heap.addText("abort() called");
  const Word runtime = process.heap.addText("Attempt to use unknown class 0x1234.");
  process.app.sections["__crash_info"] = {process.app.data.add({5, libc, 0, 0, 0}), 40};
  const Word annotations = process.libobjc.data.add({5, 0, 0, 0, runtime});
  process.libobjc.sections["__crash_info"] = {annotations, 40};
  process.threads = {process.faulting(0xdead0000)};
  process.threads[0]["pc"] = process.app.addFunction("__pthread_kill");
  process.expect("crash", "cause=unknown-class; class_word=0x1234; fault_address!~0x; evidence!~abort() called");
  process.libobjc.sections["__crash_info"] = {annotations, 32};
  process.expect("crash", "cause!~unknown-class");
}

TEST(Threads, MemoryTellsASoundReceiverFromAReusedOne) {
  Stopped process;
  const Class son = process.addClass("Son", &process.root);
  process.threads = {process.faulting(0x10)};
  process.threads[0].merge(Registers{{"x0", process.addObject(son)}, {"x1", process.selector("work")}, {"x16", 0}});
  process.threads[0]["pc"] = process.send + 32;
  process.expect("crash", "cause=freed-object; confidence=possible; selector=work; evidence~reused");
  process.threads[0].merge(Registers{{"x13", 0xdead0000}});
  process.threads[0]["x16"] = son.address;
  process.threads[0]["far"] = 0xdead0000;
  process.expect("crash", "cause=corrupt-cache; confidence=possible; class=Son; load=bucket");
  process.put(son.address + 16, 0x00030000dead0000);
  process.expect("crash", "cause=corrupt-cache; confidence=likely; evidence~cache-readable");
}

}  // namespace
}  // namespace fake
