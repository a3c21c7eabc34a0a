#include "runtime-model/analysis/crash/diagnosis.h"

#include <span>

#include "decoder/arch/architecture.h"
#include "decoder/reports/scanner.h"
#include "runtime-model/analysis/crash/deep_findings.h"
#include "runtime-model/analysis/crash/fatal_message.h"
#include "runtime-model/analysis/crash/faulting_load.h"
#include "runtime-model/analysis/crash/memory_findings.h"
#include "runtime-model/analysis/crash/object_fault.h"
#include "runtime-model/analysis/crash/signatures.h"
#include "runtime-model/analysis/crash/telling_frames.h"
#include "runtime-model/objc/runtime.h"

namespace objc_isa::crash {
namespace {

constexpr size_t kLongestMessageShown = 300;
constexpr size_t kStartOfReason = 12;
constexpr size_t kAnnotationsShown = 8;

bool isMemoryFault(Exception exception) {
  return exception == Exception::BadAccess || exception == Exception::NonCanonical ||
         exception == Exception::Authentication;
}

bool takesObject(Site site) {
  return site == Site::Messenger || site == Site::SuperMessenger || site == Site::FastPath || site == Site::Unnamed;
}

void acquit(Diagnosis& diagnosis, Confidence confidence, std::string_view why) {
  diagnosis.conclude(Cause::NotObjc, confidence, fmt::format("not an Objective-C runtime crash: {}", why));
}

// A message that was logged and survived says nothing about a later fault. bad_cache can fault while it logs.
std::optional<FatalMessage> decidingMessage(const CrashRecord& record, const Runtime* runtime) {
  auto implied = impliedMessage(record);
  const bool diedOtherwise = isMemoryFault(record.exception) || record.exception == Exception::Killed;
  if (record.fatal && (!diedOtherwise || record.fatal->kind == FatalMessage::Kind::BadCache ||
                       record.fatal->kind == FatalMessage::Kind::Zombie))
    return record.fatal;
  if (implied && (!diedOtherwise || implied->kind == FatalMessage::Kind::BadCache)) return implied;
  return runtime != nullptr && !diedOtherwise ? findForwardedSend(*runtime, record.message) : std::nullopt;
}

// libc++abi ends the process for an exception of either language.
bool isUncaughtException(const CrashRecord& record) {
  return !record.exceptionFrames.empty() || has(record.message, "uncaught exception") ||
         anySymbolHas(record.frames, "objc_terminate") || anySymbolHas(record.frames, "objc_exception_") ||
         std::ranges::any_of(record.frames, [](const Frame& frame) { return frame.image.starts_with("libc++abi"); });
}

// An unrecognized selector is an exception too, so another kind needs evidence of its own.
void explainException(const CrashRecord& record, Diagnosis& diagnosis) {
  diagnosis.nextStep = "read the exception's reason, and the code that threw it";
  const auto& thrown = record.exceptionFrames;
  const bool showsThrower = thrown.size() >= 4 && anySymbolHas(thrown, "objc_exception_throw");
  const std::string_view message = trimmed(record.message);
  // That of an unrecognized selector starts with a method, so only such a reason must be whole.
  const std::string_view reason = after(message, "reason:").value_or(Scanner("")).rest();
  const bool isOtherReason = reason.size() >= kStartOfReason && !has(reason.substr(0, kStartOfReason), "[");
  if (showsThrower || isOtherReason || reason.ends_with('\'') || has(reason, "'\n"))
    return acquit(diagnosis, Confidence::Likely, "code threw an exception, and nothing caught it");
  const auto cxxThrow = std::ranges::adjacent_find(record.frames, [](const Frame& callee, const Frame& caller) {
    return bareSymbol(callee) == "cxa_throw" && siteOf(caller) == Site::Outside;
  });
  if (cxxThrow != record.frames.end() || (has(message, "of type") && has(message, "::")))
    return acquit(diagnosis, Confidence::Likely, "a C++ exception was not caught");
  diagnosis.giveUp("an exception was not caught, and its reason is not here");
}

void explainAbort(const CrashRecord& record, Diagnosis& diagnosis) {
  const auto& frames = record.frames;
  if (anySymbolHas(frames, "_forwarding__", 1)) {
    return diagnosis.conclude(Cause::FreedObject, Confidence::Possible,
                              "use after free: forwarding traps when it is given a zombie or a broken object");
  }
  if (isUncaughtException(record)) return explainException(record, diagnosis);
  if (record.isRuntimeAbort)
    return diagnosis.giveUp("libobjc stopped the process, and the message that says why is not here");
  const Frame* caller = firstCaller(frames);
  if (caller == nullptr) return diagnosis.giveUp("the process stopped itself, but the stack that says why is missing");
  if (std::any_of(frames.data(), caller, [](const Frame& frame) { return isInRuntime(siteOf(frame)); }))
    return diagnosis.giveUp("libobjc stopped the process, and the message that says why is not here");
  if (caller->image.starts_with("libsystem_malloc")) {
    diagnosis.nextStep = "run with Address Sanitizer or Guard Malloc";
    diagnosis.unknowns.emplace_back("what damaged the heap, or freed a block twice");
    return acquit(diagnosis, Confidence::Possible, "malloc found the heap damaged");
  }
  acquit(
      diagnosis, Confidence::Likely,
      record.exception == Exception::Abort ? "the process called abort" : "the code trapped, as a failed check does");
}

// Deeper in the runtime, the registers no longer hold the receiver.
void explainDeepFault(const CrashRecord& record, Site site, const Runtime* runtime, Diagnosis& diagnosis) {
  const bool isInLookUp =
      anySymbolHas(record.frames, "objc_msgSend_uncached", 5) || anySymbolHas(record.frames, "lookUpImp", 4);
  if (runtime != nullptr && isInLookUp && blameDamagedClass(*runtime, record, diagnosis)) return;
  if (const auto load = runtime != nullptr ? findLoadInMemory(*runtime, record) : std::nullopt)
    return explainObjectFault(record, site, *load, runtime, diagnosis);
  if (site == Site::PoolPop) {
    diagnosis.unknowns.emplace_back("whether it is the pool's own page that is damaged");
    return diagnosis.conclude(Cause::FreedObject, Confidence::Possible,
                              "over-release: the autorelease pool faulted on one of its objects");
  }
  if (isInLookUp) {
    diagnosis.unknowns.emplace_back("whether it is a real class that is damaged");
    return diagnosis.conclude(Cause::FreedObject, Confidence::Possible,
                              "use after free: the receiver's isa led to memory that does not hold up as a class");
  }
  if (followsIsa(record.frames.front())) {
    diagnosis.unknowns.emplace_back("whether it was freed or never was an object: a core would settle it");
    return diagnosis.conclude(Cause::FreedObject, Confidence::Possible,
                              fmt::format("use after free: the object was already freed when it reached {}",
                                          bareSymbol(record.frames.front())));
  }
  diagnosis.giveUp("the fault is in libobjc, in a function whose registers we cannot interpret");
}

// Away from an object's first word, the tag does not say which of the two it was.
void explainTagFault(const CrashRecord& record, Site site, Diagnosis& diagnosis) {
  diagnosis.unknowns.emplace_back("whether the block was freed, or the pointer ran past its end");
  diagnosis.nextStep = "run with Address Sanitizer, which tells the two apart";
  if (isInRuntime(site)) {
    return diagnosis.conclude(Cause::FreedObject, Confidence::Possible,
                              "use after free or overrun: the runtime used memory whose tag is not its pointer's");
  }
  acquit(diagnosis, Confidence::Likely,
         fmt::format("{} failed a memory-tag check, on memory that was freed or overrun",
                     describe(record.frames.front())));
}

// Without the exception state, a thread that is merely paused looks the same, unless its next load cannot succeed.
bool isAtImpossibleLoad(const CrashRecord& record, Site site, const Runtime& runtime) {
  // Where the code was not saved either, only the messenger is known to keep its receiver throughout.
  if (record.instruction.empty()) {
    const auto receiver = findFaultingLoad(record, site).receiver;
    if (site != Site::Messenger || record.frames.front().offset == 0 || receiver.value_or(0) == 0) return false;
    const ReceiverFindings found = inspectReceiver(runtime, *receiver);
    return found.isInvalid || found.isUnmapped;
  }
  const auto operand = architectureOf(runtime.abi().variant.cpu)->memoryOperand(record.instruction);
  const auto base = operand ? record.value(operand->base) : std::nullopt;
  if (!base) return false;
  const Address address = Address(*base & ~runtime.abi().ignoredPointerBits).offsetBy(operand->displacement);
  if (!runtime.process().readSome(address).empty()) return false;
  const Absence absence = runtime.process().absenceAt(address);
  return absence == Absence::Unmapped || absence == Absence::Untouched;
}

std::string_view whyNowhere(const Frame& top) {
  if (!top.symbol.empty()) return "the list of images, which says whose code faulted, is missing";
  if (top.image.empty() && !top.address && !top.offset) return "the top of the stack is missing, or the pc is nil";
  return "the pc is in no known image: a bad function pointer, block or IMP was called";
}

void explainFaultOnObject(const CrashRecord& record, Site site, const Runtime* runtime, Diagnosis& diagnosis) {
  FaultingLoad load = findFaultingLoad(record, site);
  // Unlike the messenger, these may have moved their argument to another register.
  const bool mayHaveMoved = site == Site::FastPath && (!load.receiver || load.kind == FaultingLoad::Kind::PastIsa);
  if (runtime != nullptr && mayHaveMoved) load = findLoadInMemory(*runtime, record).value_or(load);
  explainObjectFault(record, site, load, runtime, diagnosis);
}

bool blameStackOverflow(const CrashRecord& record, Site site, Diagnosis& diagnosis) {
  // These functions use no stack, so only the others can overflow it.
  if (takesObject(site) || record.imageContaining(Address(record.faultAddress.value_or(0))) != nullptr) return false;
  const bool isAtGuard =
      record.isStackOverflow || (record.faultAddress && isNearStackPointer(record, *record.faultAddress));
  const bool mayBeAtGuard = record.registers.empty() && record.faultAddress.value_or(kSmallestPage) >= kSmallestPage;
  if (!isAtGuard && !(mayBeAtGuard && isRecursing(record))) return false;
  diagnosis.nextStep =
      "look for unbounded recursion, as when a method is swizzled twice, or a very large local variable";
  acquit(diagnosis, isAtGuard ? Confidence::Likely : Confidence::Possible, "the stack overflowed");
  return true;
}

void explainFault(const CrashRecord& record, Site site, const Runtime* runtime, Diagnosis& diagnosis) {
  if (blameStackOverflow(record, site, diagnosis)) return;
  if (takesObject(site)) return explainFaultOnObject(record, site, runtime, diagnosis);
  if (record.failedTagCheck) return explainTagFault(record, site, diagnosis);
  if (isInRuntime(site)) return explainDeepFault(record, site, runtime, diagnosis);
  if (runtime != nullptr && record.faultAddress &&
      stripped(record, *record.faultAddress) == record.frames.front().address.value() &&
      jumpedThroughCache(*runtime, record, diagnosis)) {
    diagnosis.load = "jump";
    return diagnosis.conclude(Cause::CorruptCache, Confidence::Likely,
                              "bad IMP: the method cache sent the message to an address that holds no code");
  }
  if (site == Site::Nowhere) return diagnosis.giveUp(std::string(whyNowhere(record.frames.front())));
  const Frame& top = record.frames.front();
  const std::string_view symbol = bareSymbol(top);
  const bool countsReferences = symbol == "CFRelease" || symbol == "CFRetain" || symbol == "Block_release" ||
                                (symbol.starts_with("swift_") && (has(symbol, "elease") || has(symbol, "etain")));
  if (countsReferences)
    diagnosis.nextStep = "it counts references, so suspect an over-release: run with Address Sanitizer";
  diagnosis.unknowns.emplace_back("whether a freed object supplied the bad address");
  acquit(diagnosis, Confidence::Likely, fmt::format("the fault is in {}", top.image.empty() ? top.symbol : top.image));
}

// With no exception, the top of the stack shows the likeliest kind.
void explainBareStack(const CrashRecord& record, Site site, Diagnosis& diagnosis) {
  const Frame& top = record.frames.front();
  if (record.isPaused) return diagnosis.giveUp("the thread was paused in a debugger, and shows no sign of a crash");
  if (isAborting(top) || anySymbolHas(record.frames, "objc_fatal", 4) ||
      anySymbolHas(record.frames, "_forwarding__", 1)) {
    explainAbort(record, diagnosis);
  } else if (top.image.starts_with("libsystem_kernel")) {
    return diagnosis.giveUp("the thread is waiting in the kernel, and the exception's type is missing");
  } else {
    explainFault(record, site, nullptr, diagnosis);
  }
  diagnosis.confidence = std::min(diagnosis.confidence, Confidence::Possible);
  diagnosis.unknowns.emplace_back("whether this was a fault at all: the exception's type is missing");
}

void blameRace(Diagnosis& diagnosis) {
  diagnosis.unknowns = {"which thread was storing to it"};
  diagnosis.nextStep.clear();
  diagnosis.evidence.push_back(
      {"marker", "", "0x400000000000bad0", "objc_storeStrong leaves it in a variable while changing it"});
  diagnosis.conclude(Cause::PropertyRace, Confidence::Likely,
                     "race on a nonatomic property: one thread read a variable while another was storing to it");
}

void findCause(const CrashRecord& record, const Runtime* runtime, Diagnosis& diagnosis) {
  if (const auto message = decidingMessage(record, runtime))
    return explainFatalMessage(*message, record, runtime, diagnosis);
  const bool mayBeHang = record.exception == Exception::Killed || record.exception == Exception::Unstated;
  if (runtime != nullptr && mayBeHang && blameInitializeDeadlock(*runtime, diagnosis)) return;
  if (record.exception == Exception::Killed)
    return acquit(diagnosis, Confidence::Certain, "the process was ended from outside, wherever it happened to be");
  if (anySymbolHas(record.frames, "_sigtramp") && !isInRuntime(siteOf(record.frames.front())))
    return diagnosis.giveUp("the thread is in a signal handler, so its registers are not those of the first fault");
  const bool stoppedItself = record.exception == Exception::Abort || record.exception == Exception::Trap;
  if (stoppedItself ||
      (record.exception == Exception::Unstated && (!record.exceptionFrames.empty() || record.isUncaught())))
    return explainAbort(record, diagnosis);
  if (record.frames.empty()) return diagnosis.giveUp("the crashed thread's stack is missing");
  Site site = siteOf(record.frames.front());
  // The crash reporter names a selector only for a crash in the messenger.
  if (site == Site::Unnamed && !record.selector.empty()) site = Site::Messenger;
  if (isMemoryFault(record.exception)) return explainFault(record, site, runtime, diagnosis);
  if (runtime == nullptr) return explainBareStack(record, site, diagnosis);
  if (takesObject(site) && site != Site::Unnamed && isAtImpossibleLoad(record, site, *runtime))
    return explainFaultOnObject(record, site, runtime, diagnosis);
  diagnosis.giveUp("no thread shows a sign of a crash");
}

std::string_view usualNextStep(const Diagnosis& diagnosis, bool hasMemory) {
  switch (diagnosis.cause) {
  case Cause::FreedObject:
  case Cause::UnknownClass: return "run with NSZombieEnabled=YES, or MallocStackLogging=1 and malloc_history";
  case Cause::BadPointer:
    return "see where the caller got it: a wrong cast or format, an unset variable, or a race on a collection";
  case Cause::CorruptCache: return "run with Address Sanitizer or Guard Malloc, to catch the stray write";
  case Cause::UnrecognizedSelector:
    return "see where the caller got the receiver; for a category's method, link with -ObjC";
  case Cause::NotObjc: return "debug it as ordinary code, starting from the frames above";
  case Cause::PropertyRace:
    return "find the variable with Thread Sanitizer; make the property atomic, or guard it with a lock";
  case Cause::DuplicateClass:
    return "link the library that has the class into only one of the two, or rename one class";
  // Whatever finds one of these says what to do.
  case Cause::ForkSafety:
  case Cause::CorruptPool:
  case Cause::StaleExecutor:
  case Cause::InitializeDeadlock:
  case Cause::WeakUnavailable:
  case Cause::RuntimeAbort:
  case Cause::Unknown: break;
  }
  return hasMemory ? "choose a thread with --thread, or ask about a pointer with `objc-isa object`"
                   : "get the whole, symbolicated report, or a core";
}

void addContext(const CrashRecord& record, bool hasMemory, Diagnosis& diagnosis) {
  if (!record.frames.empty()) diagnosis.evidence.push_back({"stopped in", "", "", describe(record.frames.front())});
  const Frame* caller = firstCaller(record.exceptionFrames.empty() ? record.frames : record.exceptionFrames);
  if (caller != nullptr && caller != record.frames.data())
    diagnosis.evidence.push_back({"called from", "", "", describe(*caller)});
  if (!diagnosis.load && record.faultAddress)
    diagnosis.evidence.push_back({"fault", "", hex(*record.faultAddress), ""});
  const std::string& message = record.fatal && !record.fatal->line.empty() ? record.fatal->line : record.message;
  if (!message.empty() && !isMemoryFault(record.exception))
    diagnosis.evidence.push_back(
        {"message", "", "", std::string(Scanner(message).within(kLongestMessageShown).line())});
  for (const auto& [key, text] :
       std::span(record.annotations).first(std::min(record.annotations.size(), kAnnotationsShown)))
    diagnosis.evidence.push_back(
        {"annotation", "", key, std::string(Scanner(text).within(kLongestMessageShown / 3).line())});
  diagnosis.appFrame = firstAppFrame(record);
  if (record.hasHalvedAddresses)
    diagnosis.unknowns.emplace_back("the upper half of each address and register, which this reporter dropped");
  diagnosis.harmless = harmlessSigns(record);
  if (diagnosis.cause == Cause::FreedObject)
    diagnosis.unknowns.emplace_back(diagnosis.className ? "who released it"
                                                        : "the object's class, and who released it");
  if (diagnosis.load && !hasMemory && record.registers.empty())
    diagnosis.unknowns.emplace_back("the registers, which the report lacks");
  if (record.isCutShort) diagnosis.unknowns.emplace_back("the rest of the report, whose JSON is cut short or damaged");
  if (diagnosis.nextStep.empty()) diagnosis.nextStep = usualNextStep(diagnosis, hasMemory);
}

}  // namespace

Diagnosis diagnose(const CrashRecord& record, const Runtime* runtime) {
  Diagnosis diagnosis;
  findCause(record, runtime, diagnosis);
  if (isMemoryFault(record.exception) && isOnStoreMarker(record, diagnosis.receiver)) blameRace(diagnosis);
  heedTellingFrames(record, runtime != nullptr, diagnosis);
  heedDuplicates(record, diagnosis);
  if (runtime != nullptr) addMemoryFindings(*runtime, record, diagnosis);
  addContext(record, runtime != nullptr, diagnosis);
  return diagnosis;
}

}  // namespace objc_isa::crash
