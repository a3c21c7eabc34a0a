#include "runtime-model/analysis/crash/diagnosis.h"

#include <span>

#include "runtime-model/analysis/crash/steps.h"

namespace objc_isa::crash {
namespace {

constexpr size_t kLongestMessageShown = 300;
constexpr size_t kStartOfReason = 12;
constexpr size_t kAnnotationsShown = 8;

void acquit(Diagnosis& diagnosis, Confidence confidence, std::string_view why) {
  diagnosis.conclude(Cause::NotObjc, confidence, fmt::format("not an Objective-C runtime crash: {}", why));
}

// libc++abi ends the process for an exception of either language.
bool isUncaughtException(const CrashRecord& record) {
  return !record.exceptionFrames.empty() || has(record.message, "uncaught exception") ||
         anySymbolHas(record.frames, {"objc_terminate", "objc_exception_"}) ||
         std::ranges::any_of(record.frames, [](const Frame& frame) { return frame.image.starts_with("libc++abi"); });
}

// An unrecognized selector is an exception too, so another kind needs evidence of its own.
void explainException(const CrashRecord& record, Diagnosis& diagnosis) {
  if (after(record.message, "deallocated while key value observers were still registered")) {
    diagnosis.nextStep = kRemoveObserver;
    return acquit(diagnosis, Confidence::Likely, "KVO threw, since an object was deallocated while still observed");
  }
  diagnosis.nextStep = "read the exception's reason, and the code that threw it";
  const auto& thrown = record.exceptionFrames;
  const bool showsThrower = thrown.size() >= 4 && anySymbolHas(thrown, {"objc_exception_throw"});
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
  if (anySymbolHas(frames, {"_forwarding__"}, 1))
    return diagnosis.suspectFreed("use after free: forwarding traps when it is given a zombie or a broken object");
  if (isUncaughtException(record)) return explainException(record, diagnosis);
  const Frame* caller = firstCaller(frames);
  const auto isRuntime = [](const Frame& frame) { return isInRuntime(siteOf(frame)); };
  if (record.isRuntimeAbort || (caller != nullptr && std::any_of(frames.data(), caller, isRuntime)))
    return diagnosis.giveUp("libobjc stopped the process, and the message that says why is not here");
  if (caller == nullptr) return diagnosis.giveUp("the process stopped itself, but the stack that says why is missing");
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
      anySymbolHas(record.frames, {"objc_msgSend_uncached"}, 5) || anySymbolHas(record.frames, {"lookUpImp"}, 4);
  if (runtime != nullptr && isInLookUp && blameDamagedClass(*runtime, record, diagnosis)) return;
  if (blameObject(record, site, runtime, diagnosis)) return;
  if (site == Site::PoolPop)
    return diagnosis.suspectFreed("over-release: the autorelease pool faulted on one of its objects",
                                  "whether it is the pool's own page that is damaged");
  if (isInLookUp)
    return diagnosis.suspectFreed("use after free: the receiver's isa led to memory that does not hold up as a class",
                                  "whether it is a real class that is damaged");
  if (followsIsa(record.frames.front()))
    return diagnosis.suspectFreed(fmt::format("use after free: the object was already freed when it reached {}",
                                              bareSymbol(record.frames.front())),
                                  "whether it was freed or never was an object: a core would settle it");
  diagnosis.giveUp("the fault is in libobjc, in a function whose registers we cannot interpret");
}

// Away from an object's first word, the tag does not say which of the two it was.
void explainTagFault(const CrashRecord& record, Site site, Diagnosis& diagnosis) {
  diagnosis.unknowns.emplace_back("whether the block was freed, or the pointer ran past its end");
  diagnosis.nextStep = "run with Address Sanitizer, which tells the two apart";
  if (isInRuntime(site))
    return diagnosis.suspectFreed("use after free or overrun: the runtime used memory whose tag is not its pointer's");
  acquit(diagnosis, Confidence::Likely,
         fmt::format("{} failed a memory-tag check, on memory that was freed or overrun",
                     describe(record.frames.front())));
}

std::string_view whyNowhere(const Frame& top) {
  if (!top.symbol.empty()) return "the list of images, which says whose code faulted, is missing";
  if (top.image.empty() && !top.address && !top.offset) return "the top of the stack is missing, or the pc is nil";
  return "the pc is in no known image: a bad function pointer, block or IMP was called";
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
  if (takesObject(site) && blameObject(record, site, runtime, diagnosis)) return;
  if (record.failedTagCheck) return explainTagFault(record, site, diagnosis);
  if (isInRuntime(site)) return explainDeepFault(record, site, runtime, diagnosis);
  if (runtime != nullptr && blameCachedImp(*runtime, record, diagnosis)) return;
  const Frame& top = record.frames.front();
  if (site == Site::Nowhere) return diagnosis.giveUp(whyNowhere(top));
  const std::string_view symbol = bareSymbol(top);
  const bool countsReferences = symbol == "CFRelease" || symbol == "CFRetain" || symbol == "Block_release" ||
                                (symbol.starts_with("swift_") && hasAny(symbol, {"elease", "etain"}));
  if (countsReferences)
    diagnosis.nextStep = "it counts references, so suspect an over-release: run with Address Sanitizer";
  if (startsWithAny(symbol, {"CF_IS_OBJC", "CFGetTypeID", "CFCheckCFInfoPACSignature"}))
    diagnosis.nextStep =
        "it checks a CF object, so suspect one that was freed or never was one: run with Address Sanitizer";
  if (record.exception == Exception::Authentication) diagnosis.show("exception", "", "a pointer authentication trap");
  diagnosis.unknowns.emplace_back("whether a freed object supplied the bad address");
  acquit(diagnosis, Confidence::Likely, fmt::format("the fault is in {}", top.image.empty() ? top.symbol : top.image));
}

// With no exception, the top of the stack shows the likeliest kind.
void explainBareStack(const CrashRecord& record, Site site, Diagnosis& diagnosis) {
  const Frame& top = record.frames.front();
  if (record.isPaused)
    return diagnosis.findNoCrash("the thread was paused in a debugger, and shows no sign of a crash");
  if (isAborting(top) || anySymbolHas(record.frames, {"objc_fatal"}, 4) ||
      anySymbolHas(record.frames, {"_forwarding__"}, 1)) {
    explainAbort(record, diagnosis);
  } else if (top.image.starts_with("libsystem_kernel")) {
    return diagnosis.giveUp("the thread is waiting in the kernel, and the exception's type is missing");
  } else {
    explainFault(record, site, nullptr, diagnosis);
  }
  diagnosis.confidence = std::min(diagnosis.confidence, Confidence::Possible);
  diagnosis.unknowns.emplace_back("whether this was a fault at all: the exception's type is missing");
}

void findCause(const CrashRecord& record, const Runtime* runtime, Diagnosis& diagnosis) {
  if (blameFatalMessage(record, runtime, diagnosis)) return;
  if (runtime != nullptr && record.mayBeHang() && blameInitializeDeadlock(*runtime, diagnosis)) return;
  if (record.exception == Exception::Killed)
    return acquit(diagnosis, Confidence::Certain, "the process was ended from outside, wherever it happened to be");
  if (anySymbolHas(record.frames, {"_sigtramp"}) && !isInRuntime(siteOf(record.frames.front())))
    return diagnosis.giveUp("the thread is in a signal handler, so its registers are not those of the first fault");
  const bool stoppedItself = record.exception == Exception::Abort || record.exception == Exception::Trap;
  if (stoppedItself ||
      (record.exception == Exception::Unstated && (!record.exceptionFrames.empty() || record.isUncaught())))
    return explainAbort(record, diagnosis);
  if (record.frames.empty()) return diagnosis.giveUp("the crashed thread's stack is missing");
  Site site = siteOf(record.frames.front());
  // The crash reporter names a selector only for a crash in the messenger.
  if (site == Site::Unnamed && !record.selector.empty()) site = Site::Messenger;
  if (record.isMemoryFault()) return explainFault(record, site, runtime, diagnosis);
  if (runtime == nullptr) return explainBareStack(record, site, diagnosis);
  const bool mustFault = takesObject(site) && site != Site::Unnamed && isAtImpossibleLoad(record, site, *runtime);
  if (!mustFault || !blameObject(record, site, runtime, diagnosis))
    diagnosis.findNoCrash("no thread shows a sign of a crash");
}

std::string usualNextStep(const Diagnosis& diagnosis, const Runtime* runtime, Asker asker) {
  switch (diagnosis.cause) {
  case Cause::FreedObject:
  case Cause::UnknownClass: return "run with NSZombieEnabled=YES, or MallocStackLogging=1 and malloc_history";
  case Cause::BadPointer:
    return "see where the caller got it: a wrong cast or format, an unset variable, or a race on a collection";
  case Cause::CorruptCache: return std::string(kCatchTheWrite);
  case Cause::UnrecognizedSelector:
    return "see where the caller got the receiver; for a category's method, link with -ObjC";
  case Cause::NotObjc: return "debug it as ordinary code";
  case Cause::DuplicateClass:
    return "link the library that has the class into only one of the two, or rename one class";
  // Whatever finds one of these says what to do.
  case Cause::ForkSafety:
  case Cause::CorruptPool:
  case Cause::PropertyRace:
  case Cause::StaleExecutor:
  case Cause::InitializeDeadlock:
  case Cause::WeakUnavailable:
  case Cause::RuntimeAbort:
  case Cause::Unknown: break;
  }
  if (runtime == nullptr) return "get the whole, symbolicated report, or a core";
  return fmt::format("choose a thread with {}, or ask about a pointer with `objc-isa object`",
                     asker == Asker::Debugger ? "`thread select`" : "--thread");
}

// No frame is shown twice.
void addFrames(const CrashRecord& record, Diagnosis& diagnosis) {
  const Frame* top = record.frames.empty() ? nullptr : record.frames.data();
  if (top != nullptr) diagnosis.show("stopped in", "", describe(*top));
  auto frames = record.exceptionFrames.empty() ? std::span(record.frames).subspan(diagnosis.handlerFrames)
                                               : std::span(record.exceptionFrames);
  // The sender is below the forwarding, and any override of doesNotRecognizeSelector: above it.
  const auto forwarding = std::ranges::find(frames, "___forwarding___", &Frame::symbol);
  if (diagnosis.cause == Cause::UnrecognizedSelector && forwarding != frames.end()) frames = {forwarding, frames.end()};
  const Frame* caller = firstCaller(frames);
  if (caller != nullptr && caller != top) diagnosis.show("called from", "", describe(*caller));
  const Frame* own = firstAppFrame(record, frames);
  if (own == nullptr) return;
  if (own != top && own != caller) diagnosis.show("in your code", "", describe(*own));
  diagnosis.appFrame = functionOf(record, *own);
  if (!own->source.empty()) diagnosis.appSource = own->source;
}

void addContext(const CrashRecord& record, const Runtime* runtime, Diagnosis& diagnosis) {
  addFrames(record, diagnosis);
  if (!diagnosis.load && record.faultAddress) diagnosis.show("fault", hex(*record.faultAddress), "");
  const std::string& message = record.fatal && !record.fatal->line.empty() ? record.fatal->line : record.message;
  if (!message.empty() && !record.isMemoryFault())
    diagnosis.show("message", "", Scanner(message).within(kLongestMessageShown).line());
  for (const auto& [key, text] :
       std::span(record.annotations).first(std::min(record.annotations.size(), kAnnotationsShown)))
    diagnosis.show("annotation", key, Scanner(text).within(kLongestMessageShown / 3).line());
  if (record.hasHalvedAddresses)
    diagnosis.unknowns.emplace_back("the upper half of each address and register, which this reporter dropped");
  diagnosis.harmless = harmlessSigns(record);
  if (diagnosis.cause == Cause::FreedObject)
    diagnosis.unknowns.emplace_back(diagnosis.className ? "who released it"
                                                        : "the object's class, and who released it");
  if (diagnosis.load && runtime == nullptr && record.registers.empty())
    diagnosis.unknowns.emplace_back("the registers, which the report lacks");
  if (record.isCutShort) diagnosis.unknowns.emplace_back("the rest of the report, whose JSON is cut short or damaged");
}

}  // namespace

Diagnosis diagnose(const CrashRecord& record, const Runtime* runtime, Asker asker) {
  Diagnosis diagnosis;
  findCause(record, runtime, diagnosis);
  heedSignatures(record, runtime != nullptr, diagnosis);
  heedDuplicates(record, diagnosis);
  if (runtime != nullptr) addMemoryFindings(*runtime, record, diagnosis);
  addContext(record, runtime, diagnosis);
  if (diagnosis.nextStep.empty()) diagnosis.nextStep = usualNextStep(diagnosis, runtime, asker);
  return diagnosis;
}

}  // namespace objc_isa::crash
