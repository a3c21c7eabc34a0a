// What a crashed process's memory adds to its registers: the receiver, its class, the messages and the callers.
#include <gtest/gtest.h>

#include "fake_process.h"

namespace fake {
namespace {

constexpr Word kUnmapped = 0xdead0000;
constexpr Word kDataAbort = 0x92000006;

struct Crashing : Process {
  explicit Crashing(Cpu kind = Cpu::Arm64e)
      : Process(kind),
        son(addClass("Son", &root)),
        object(addObject(son)),
        work(app.addFunction("work")),
        caller(app.addFunction("caller")),
        send(libobjc.symbols.at("_objc_msgSend")),
        release(libobjc.symbols.at("_objc_release")),
        annotations(libobjc.data.add({5, 0, 0, 0, 0})) {
    setMethods(son, "Son", {"speak"});
    libobjc.sections["__crash_info"] = {annotations, 40};
    app.sections["__text"] = {work, 128};
  }

  void faultAt(Word pc, Word address, Registers registers = {}) {
    registers.merge(Registers{{"pc", pc}, {"far", address}, {"esr", kDataAbort}, {"sp", stack.start + 0x100}});
    threads = {registers};
  }

  void say(const std::string& message) { put(annotations + 8, heap.addText(message)); }

  void abortSaying(const std::string& message, Registers registers = {}) {
    say(message);
    registers["pc"] =
        app.symbols.contains("___pthread_kill") ? imp("__pthread_kill") : app.addFunction("__pthread_kill");
    threads = {registers};
  }

  Class son;
  Word object, work, caller, send, release, annotations;
};

TEST(CrashedProcess, TheReceiversFirstWordComesFromMemory) {
  Crashing process;
  const Word stale = process.heap.add({kUnmapped, 0});
  process.faultAt(process.send + 24, 0x7770, {{"x0", stale}, {"x1", process.selector("speak")}});
  process.expect("crash",
                 "cause=freed-object; confidence=likely; isa_word=0xdead0000; class_word=0xdead0000; "
                 "class=null; candidates/0=Son; candidates/1=absent; evidence!~pool; evidence!~cookie");
  // The class that was loaded is the one in the register, whatever lies there now.
  process.faultAt(process.send + 24, 0x7770, {{"x0", stale}, {"x16", 0x7760}});
  process.expect("crash", "class_word=0x7760; candidates=[]");
  process.faultAt(process.send + 24, 0x7770, {{"x0", process.heap.add({0x5555555555555555, 0})}});
  process.expect("crash", "cause=freed-object; evidence~0x55, which; evidence!~cookie");
  process.faultAt(process.send + 24, 0x7770, {{"x0", kUnmapped + 16}});
  process.expect("crash", "cause=bad-pointer; verdict~no readable memory; class_word=null");
  process.faultAt(process.send + 24, 0x7770, {{"x0", stale}, {"x13", 0x7770}, {"x16", kUnmapped}});
  process.expect("crash", "load=bucket; confidence=likely; notes!~a real class");
}

TEST(CrashedProcess, ASoundReceiverIsNotBlamed) {
  Crashing process;
  process.faultAt(process.send + 24, 0x7770, {{"x0", process.object}});
  process.expect("crash", "cause=unknown; verdict~look sound; class=Son; evidence!~broken; evidence!~deallocated");
  const Word super = process.libobjc.addFunction("objc_msgSendSuper2");
  process.faultAt(super + 24, 0x7770, {{"x0", process.object}, {"x16", 0x7760}});
  process.expect("crash", "cause=unknown; class=Son");
  process.faultAt(process.send + 24, 0x7770, {{"x0", process.object}, {"x16", 0x7760}});
  process.expect("crash", "cause=freed-object; class=null; evidence~reused; isa_word=null");
}

TEST(CrashedProcess, AReceiverThatWasNotSavedIsJudgedByTheRegisters) {
  Crashing process;
  process.heap.isSaved = false;
  process.faultAt(process.send + 24, 0x7770, {{"x0", process.object}, {"x16", 0x7760}, {"x14", 0x7761}});
  process.expect("crash", "cause=freed-object; isa_word=0x7761; evidence/0/meaning~" + hex(process.object));
}

TEST(CrashedProcess, DeepInTheRuntimeTheReceiverIsTheRegisterWhoseIsaLeadsToTheFault) {
  Crashing process;
  const Word deep = process.libobjc.addFunction("objc_storeWeak");
  const Word freed = process.heap.add({kUnmapped, kUnmapped});
  const Word onStack = process.stack.add({kUnmapped});
  const auto expectReceiver = [&](Word fault, const Registers& registers, const std::string& receiver) {
    process.faultAt(deep + 8, fault, registers);
    process.expect("crash", "receiver=" + receiver);
  };
  expectReceiver(kUnmapped + 32, {{"x19", freed}}, hex(freed) + "; verdict~reached objc_storeWeak");
  expectReceiver(kUnmapped + 32, {{"x19", freed}, {"x20", freed}}, hex(freed));
  expectReceiver(kUnmapped + 32, {{"x19", freed + 8}}, "null");
  expectReceiver(kUnmapped + 32, {{"x19", onStack}}, "null");
  expectReceiver(kUnmapped, {{"x19", freed}}, "null");
  expectReceiver(kUnmapped + 40, {{"x19", freed}}, "null");
  expectReceiver(32, {{"x19", kUnmapped}}, "null");
  // A failed write to a sound class says nothing against its instance.
  process.faultAt(deep + 8, process.son.address + 32, {{"x19", process.object}, {"esr", kDataAbort | 0x40}});
  process.app.data.isWritable = false;
  process.expect("crash", "receiver=null; cause=freed-object");
}

TEST(CrashedProcess, ReleaseMayHaveMovedItsArgumentButTheMessengerHasNot) {
  Crashing process;
  const Word freed = process.heap.add({kUnmapped, 0});
  process.faultAt(process.release + 40, kUnmapped + 32, {{"x0", process.object}, {"x19", freed}});
  process.expect("crash", "receiver=" + hex(freed));
  process.faultAt(process.send + 40, kUnmapped + 32, {{"x0", process.object}, {"x19", freed}});
  process.expect("crash", "receiver=" + hex(process.object));
}

TEST(CrashedProcess, ADamagedSuperclassIsBlamedOnlyInALookUpOrAtTheRuntimesWord) {
  Crashing process;
  process.put(process.son.address + 8, kUnmapped);
  process.faultAt(process.libobjc.addFunction("lookUpImpOrForward"), kUnmapped, {{"x19", process.object}});
  process.expect("crash", "cause=corrupt-cache; verdict~superclass of Son; candidates=[]");
  process.faultAt(process.libobjc.addFunction("class_addIvar"), kUnmapped, {{"x19", process.object}});
  process.expect("crash", "cause=unknown");
  process.abortSaying("Memory corruption in class list");
  process.expect("crash", "verdict~superclass of Son; evidence/1/subject=stopped in");
  process.isRemote = true;
  process.expect("crash", "verdict~circle");
  process.isRemote = false;
  process.abortSaying("bad weak table at 0x30");
  process.expect("crash", "cause=runtime-abort");
  process.abortSaying("Attempt to use unknown class " + hex(process.son.address) + ".");
  process.expect("crash", "cause=unknown-class; evidence!~broken");
}

TEST(CrashedProcess, AClassThatIsNotRegisteredIsNotBlamed) {
  Crashing process;
  const Class stray = process.addClass("Stray", &process.root, State::Unregistered);
  process.put(stray.address + 8, kUnmapped);
  process.faultAt(process.libobjc.addFunction("lookUpImpOrForward"), kUnmapped, {{"x19", stray.address}});
  process.expect("crash", "cause=freed-object");
}

TEST(CrashedProcess, AJumpIsTheCachesFaultOnlyIfItHoldsThatImp) {
  Crashing process;
  process.setCache(process.son, {{"speak", kUnmapped}});
  const Registers send{{"x0", process.object}, {"x1", process.selector("speak")}};
  process.faultAt(kUnmapped, kUnmapped, send);
  process.expect("crash", "cause=corrupt-cache; load=jump; selector=speak; evidence!~subject:fault");
  process.faultAt(kUnmapped, 0x7770, send);
  process.expect("crash", "cause=unknown");
  process.faultAt(0x7770, 0x7770, send);
  process.expect("crash", "cause=unknown");
  process.faultAt(0, 0, {{"x0", process.object}, {"x1", 0}});
  process.expect("crash", "cause=unknown");
  process.faultAt(kUnmapped, kUnmapped, {{"x0", 0}, {"x1", process.selector("speak")}});
  process.expect("crash", "cause=unknown");
}

TEST(CrashedProcess, AnUnrecognizedSelectorIsLookedUpAgain) {
  Crashing process;
  process.setMethods(process.son.meta, "Son+", {"shared"});
  const auto sent = [&](const std::string& selector, Word receiver, const std::string& fields) {
    process.abortSaying("-[Son " + selector + "]: unrecognized selector sent to instance " + hex(receiver) + "\n");
    process.expect("crash", "cause=unrecognized-selector; " + fields);
  };
  sent("speak", process.object, "evidence~exists now; candidates/0=Son; class_word=" + hex(process.son.address));
  sent("shared", process.object, "evidence~as a class method; evidence!~exists now");
  sent("spaek", process.object, "near_selectors/0=speak; evidence!~subject:method; evidence!~subject:block");
  sent("speak", kUnmapped, "class_word=null; candidates/0=Son");
  process.abortSaying("-[Son speak]: message sent to deallocated instance " + hex(process.object));
  process.expect("crash", "cause=freed-object; candidates=[]; evidence!~exists now");
}

TEST(CrashedProcess, AnotherImagesClassOfTheSameNameIsBlamedIfOnlyItHasTheMethod) {
  Crashing process;
  const Class twin = process.addClass("Son", &process.root);
  process.setMethods(twin, "Twin", {"speak", "walk"});
  const auto sent = [&](const std::string& selector, const std::string& cause) {
    process.abortSaying("-[Son " + selector + "]: unrecognized selector sent to instance " + hex(process.object));
    process.expect("crash", "cause=" + cause);
  };
  sent("walk", "unrecognized-selector");
  process.app.classes.pop_back();
  process.libobjc.classes.push_back(twin.address);
  sent("walk", "duplicate-class");
  sent("speak", "unrecognized-selector");
  sent("swim", "unrecognized-selector");
  process.put(twin.ro + 24, process.app.text.addText("Other"));
  sent("walk", "unrecognized-selector");
}

TEST(CrashedProcess, AHandlersOwnWordsCountIfTheCacheShowsTheSendWasForwarded) {
  Crashing process;
  const Word forward = process.libobjc.symbols.at("__objc_msgForward_impcache");
  process.setCache(process.son, {{"do_it:", forward}, {"speak", process.imp("Son speak")}});
  process.abortSaying("no method do_it: in " + hex(process.object));
  process.expect("crash", "cause=unrecognized-selector; selector=do_it:; class=Son");
  process.abortSaying("cannot speak to " + hex(process.object));
  process.expect("crash", "cause=unknown");
  process.abortSaying("no method undo_it: in " + hex(process.object));
  process.expect("crash", "cause=unknown");
}

TEST(CrashedProcess, ItsOwnRuleForWeakReferencesCountsUnlessItIsDeallocating) {
  Crashing process;
  process.setMethods(process.son, "Son", {"allowsWeakReference"});
  process.abortSaying("Cannot form weak reference to instance (" + hex(process.object) + ") of class Son.");
  process.expect("crash", "cause=weak-unavailable; confidence=likely; evidence~decides; notes!~a core would show");
  process.put(process.object, process.isa(process.son.address, 0));
  process.expect("crash", "cause=freed-object; confidence=certain; notes!~forbids");
}

TEST(CrashedProcess, AbortMessagesAreReadOnlyWhereTheyCanMatter) {
  Crashing process;
  process.say("-[Son speak]: message sent to deallocated instance 0x30\n");
  process.faultAt(process.work, kUnmapped);
  process.expect("crash", "cause=not-objc; app_frame=work");
  process.threads = {{{"pc", process.work}, {"esr", 0xf2000001}}};
  process.expect("crash", "cause=freed-object");
  process.threads = {{{"pc", process.work}}};
  process.expect("crash", "cause=freed-object");
  process.say("Method cache corrupted.\nisa 'Son'");
  process.faultAt(process.libobjc.addFunction("bad_cache"), kUnmapped);
  process.expect("crash", "cause=corrupt-cache; class=Son");
}

TEST(CrashedProcess, OnIosTheRuntimeKeepsItsMessageInAVariable) {
  Crashing process;
  process.app.platform = process.libobjc.platform = 2;
  process.libobjc.symbols["___crashreporter_info__"] =
      process.libobjc.data.add({process.app.text.addText("bad weak table at")});
  process.abortSaying("");
  process.expect("crash", "cause=runtime-abort");
}

TEST(CrashedProcess, APathTellsTheAppsCodeFromTheSystems) {
  Crashing process;
  process.app.path = "/System/Library/Frameworks/Metal";
  process.faultAt(process.work, kUnmapped);
  process.expect("crash", "cause=not-objc; app_frame=null");
  process.faultAt(process.app.text.start + 0x7000, kUnmapped);
  process.expect("crash", "evidence~Metal + 0x7000");
}

TEST(CrashedProcess, APausedThreadHasCrashedOnlyIfItsNextLoadMustFail) {
  Crashing process;
  constexpr uint32_t kLdrX16FromX0 = 0xf9400010;
  for (const Word pc : {process.send + 8, process.work}) process.put<uint32_t>(pc, kLdrX16FromX0);
  const auto pausedAt = [&](Word pc, Word receiver, const std::string& fields) {
    process.threads = {{{"pc", pc}, {"x0", receiver}}};
    process.expect("crash", fields);
  };
  const std::string sound = "cause=unknown; verdict~no thread shows";
  pausedAt(process.send + 8, kUnmapped, "cause=bad-pointer; confidence=possible");
  pausedAt(process.send + 8, process.object, sound);
  pausedAt(process.send + 12, kUnmapped, sound);
  pausedAt(process.work, kUnmapped, sound);
  pausedAt(process.app.addFunction("THE_PROCESS_HAS_FORKED"), 0, sound);
  process.saved = Saved::ModifiedPages;
  pausedAt(process.send + 8, process.object, sound);
}

TEST(CrashedProcess, IvarsThatStillPointToAFreedReceiverAreNamed) {
  Crashing process;
  const Word freed = process.heap.add({0, 0});
  const Class holder = process.addClass("Holder", &process.root);
  process.setIvars(holder, {{"delegate", "@", 8}});
  process.addObject(holder, {freed});
  process.faultAt(process.send + 24, 16, {{"x0", freed}, {"x16", 0}});
  process.expect("crash", "culprits/0/ivar=delegate; evidence~an ivar that still points; next~NSZombieEnabled");
  // RO_IS_ARC, with no layout: the ivar is neither strong nor weak.
  process.setBits(holder.ro, 0x80);
  process.expect("crash", "evidence~an unretained ivar; next~make Holder.delegate weak");
  process.put(holder.ro + 16, process.app.text.addText("\x01"));
  process.expect("crash", "evidence~a strong ivar; next~NSZombieEnabled");
  process.isRemote = true;
  process.expect("crash", "cause=freed-object; culprits=[]");
  process.isRemote = false;
  process.faultAt(process.send + 24, freed, {{"x0", freed}, {"esr", kDataAbort | 0x40}});
  process.heap.isWritable = false;
  process.expect("crash", "cause=bad-pointer; class_word=null");
}

TEST(Backtraces, OnArmTheLinkRegisterIsTheCallerUntilTheFunctionMakesACall) {
  Crashing process;
  const auto expectCaller = [&](Word pc, Word lr, const std::string& caller) {
    process.threads = {{{"pc", pc}, {"lr", lr}}};
    process.expect("bt", "frames/1/pc=" + caller);
  };
  expectCaller(process.work + 8, process.caller + 4, hex(process.caller + 4));
  expectCaller(process.work + 8, process.work + 4, "absent");
  expectCaller(process.work, process.work + 4, hex(process.work + 4));
  expectCaller(process.work + 8, process.son.address, "absent");
  expectCaller(process.work + 8, process.annotations, "absent");
  expectCaller(process.send + 8, 0, "absent");
  expectCaller(kUnmapped, kUnmapped, "absent");
  expectCaller(kUnmapped, kUnmapped + 8, hex(kUnmapped + 8));
}

TEST(Backtraces, OnIntelTheTopOfTheStackIsTheCallerOnlyBeforeAFrameIsMade) {
  Crashing process(Cpu::Intel);
  const Word top = process.stack.add({process.caller + 5});
  const auto expectCaller = [&](Word pc, const std::string& caller) {
    process.threads = {{{"rip", pc}, {"rsp", top}}};
    process.expect("bt", "frames/1/symbol=" + caller);
  };
  expectCaller(process.work, "caller");
  expectCaller(process.work + 8, "absent");
  expectCaller(process.send + 8, "caller");
}

TEST(Backtraces, ACallerIsListedOnceAndAThreadWithoutAPcHasNoFrames) {
  Crashing process;
  const Word frame = process.stack.add({0, process.caller + 4});
  process.threads = {{{"pc", process.work + 8}, {"lr", process.caller + 4}, {"fp", frame}}};
  process.expect("bt", "frames/1/symbol=caller; frames/2=absent");
  process.threads[0]["lr"] = process.send + 4;
  process.expect("bt", "frames/1/symbol=objc_msgSend; frames/2/symbol=caller");
  process.threads[0].erase("pc");
  process.expect("crash", "cause=unknown; evidence=[]");
}

// AutoreleasePoolPage: magic, next, thread, parent, child, depth, entries.
TEST(CrashedProcess, APoolThatHoldsAFreedReceiverIsSoughtExceptOverACable) {
  Crashing process;
  const Word freed = process.heap.add({0, 0});
  process.heap.used = 0x4000;
  process.heap.add({0x4f545541a1a1a1a1, 0x21455341454c4552, process.heap.start + 0x4040, 0x7000, 0, 0, 0, freed});
  const Word pop = process.libobjc.addFunction("objc_autoreleasePoolPop");
  process.faultAt(process.release + 16, 32, {{"x0", freed}, {"x17", 0}, {"lr", pop + 4}});
  process.expect("crash", "evidence~was releasing this object; evidence~still holds this object");
  process.isRemote = true;
  process.expect("crash", "evidence~was releasing this object; evidence!~still holds this object");
}

TEST(CrashedProcess, AReadOfReadableMemoryWasAnOrdinaryPageFault) {
  Crashing process;
  process.faultAt(process.work, process.object);
  process.expect("crash", "cause=unknown; fault_address=null");
}

}  // namespace
}  // namespace fake
