#include "runtime-model/analysis/crash/telling_frames.h"

#include <array>

#include "decoder/reports/scanner.h"
#include "runtime-model/analysis/crash/faulting_load.h"
#include "runtime-model/analysis/crash/site.h"

namespace objc_isa::crash {
namespace {

// A caller that keeps the object without retaining it, or that shows when it was lost.
struct TellingCaller {
  std::string_view symbol;
  std::string_view meaning;
  std::string_view nextStep;
};

constexpr std::string_view kRemoveObserver = "remove the observer before it or the observed object is deallocated";
constexpr std::string_view kRemoveListener =
    "remove the observer from the notification center before it is deallocated";
constexpr std::string_view kGuardProperty =
    "look for a nonatomic property that is set on two threads, with Thread Sanitizer; failing that, use "
    "NSZombieEnabled=YES";

constexpr auto kTellingCallers = std::to_array<TellingCaller>({
    {"AN_OBSERVER_WAS_OVERRELEASED", "KVO was retaining an observer", kRemoveObserver},
    {"NSKeyValueNotifyObserver", "KVO was calling an observer", kRemoveObserver},
    {"NSKVOPendingNotification", "KVO was using an observer", kRemoveObserver},
    {"NSKVODeallocate", "KVO was deallocating an observed object", kRemoveObserver},
    {"IS_CALLING_OUT_TO_AN_OBSERVER__", "the notification center was calling an observer", kRemoveListener},
    {"CFXNotification", "the notification center was using an observer", kRemoveListener},
    {"CFXRegistrationPost", "the notification center was using an observer", kRemoveListener},
    {"sendAction:to:from:", "a control was sending its action",
     "clear the control's target before that is deallocated"},
    {"objc_setProperty_nonatomic", "a setter was releasing the old value", kGuardProperty},
    {"objc_storeStrong", "a variable was giving up its old value", kGuardProperty},
});

// These run with the object in hand, so they count only as the runtime's direct caller.
void nameTellingCaller(const CrashRecord& record, Diagnosis& diagnosis) {
  const Frame* caller = firstCaller(record.frames);
  const size_t depth = caller != nullptr ? static_cast<size_t>(caller - record.frames.data()) + 1 : kMaxFrames;
  const auto found = std::ranges::find_if(
      kTellingCallers, [&](const TellingCaller& each) { return anySymbolHas(record.frames, each.symbol, depth); });
  if (found == kTellingCallers.end()) return;
  diagnosis.evidence.push_back({"caller", "", "", std::string(found->meaning)});
  if (diagnosis.nextStep.empty()) diagnosis.nextStep = found->nextStep;
  // Foundation named that function for this very crash.
  if (found != kTellingCallers.begin() || diagnosis.confidence == Confidence::Certain) return;
  diagnosis.unknowns.clear();
  diagnosis.conclude(Cause::FreedObject, Confidence::Likely,
                     "use after free: a KVO observer was freed without being removed");
}

void replaceVerdict(Diagnosis& diagnosis, Cause cause, Confidence confidence, std::string_view verdict,
                    std::string_view nextStep) {
  diagnosis.unknowns.clear();
  diagnosis.nextStep = nextStep;
  diagnosis.conclude(cause, confidence, std::string(verdict));
}

// Swift asks the current executor for its type, and a task that was unwound has left that pointing at dead stack.
bool blameExecutor(const CrashRecord& record, Diagnosis& diagnosis) {
  const auto& frames = record.frames;
  const bool isInCheck = anySymbolHas(frames, "isMainExecutor", 4) || anySymbolHas(frames, "isCurrentExecutor", 4);
  if (!isInCheck || !anySymbolHas(frames, "swift_getObjectType", 3)) return false;
  const bool isOnStack = diagnosis.receiver && isNearStackPointer(record, *diagnosis.receiver);
  replaceVerdict(diagnosis, Cause::StaleExecutor,
                 isOnStack || record.hasSwallowedException ? Confidence::Likely : Confidence::Possible,
                 "stale executor: Swift's check of the current actor read an executor that no longer exists",
                 "break on objc_exception_throw: an exception that unwinds through a Swift task, and is caught, leaves "
                 "this behind");
  if (isOnStack) diagnosis.evidence.push_back({"executor", "", "", "is on the thread's stack, where no object lives"});
  if (record.hasSwallowedException) {
    diagnosis.evidence.push_back({"earlier", "", "", "AppKit swallowed an exception"});
  } else {
    diagnosis.unknowns.emplace_back("whether an exception was caught earlier, which the console log would show");
  }
  return true;
}

bool waitsForInitialize(std::span<const Frame> frames) {
  if (anySymbolHas(frames, "WAITING_FOR_ANOTHER_THREAD_TO_FINISH_CALLING", 6) ||
      anySymbolHas(frames, "waitForInitializeToComplete", 6))
    return true;
  // Since objc4-866 it waits for the class's own lock. A +initialize that itself waits has its own frames in between.
  const Frame* caller = firstCaller(frames);
  const size_t depth = caller != nullptr ? static_cast<size_t>(caller - frames.data()) : kMaxFrames;
  return anySymbolHas(frames, "ulock_wait", 1) && anySymbolHas(frames, "initializeNonMetaClass", depth);
}

void blameFork(const CrashRecord& record, Diagnosis& diagnosis) {
  const bool isRefused = anySymbolHas(record.frames, "THE_PROCESS_HAS_FORKED") || record.isRuntimeAbort;
  replaceVerdict(diagnosis, Cause::ForkSafety, isRefused ? Confidence::Likely : Confidence::Possible,
                 "unsafe fork: the child of a threaded process used a system framework before exec",
                 "spawn or exec the child, or do that work before forking");
  if (!isRefused) diagnosis.unknowns.emplace_back("whether the same code would have crashed in the parent");
}

}  // namespace

void heedTellingFrames(const CrashRecord& record, bool hasMemory, Diagnosis& diagnosis) {
  const bool isOpen = diagnosis.cause == Cause::Unknown || diagnosis.cause == Cause::NotObjc;
  const bool isAboutObject = diagnosis.cause == Cause::FreedObject || diagnosis.cause == Cause::BadPointer;
  const bool mayBeHang = record.exception == Exception::Killed || record.exception == Exception::Unstated;
  if (record.isPaused || (hasMemory && isOpen && record.exception == Exception::Unstated)) return;
  if ((isOpen || isAboutObject) && record.exception != Exception::Killed && blameExecutor(record, diagnosis)) return;
  if (isAboutObject) return nameTellingCaller(record, diagnosis);
  if (!isOpen) return;
  if (!hasMemory && (mayBeHang || record.exception == Exception::Abort) && waitsForInitialize(record.frames)) {
    replaceVerdict(
        diagnosis, Cause::InitializeDeadlock, Confidence::Possible,
        "deadlock in +initialize: this thread is waiting for another to finish one",
        "find the thread that is inside +initialize, and see what it waits for; on a core, `objc-isa threads` does");
    diagnosis.unknowns.emplace_back("whether the other thread waits for this one, or is merely slow");
    return;
  }
  const bool isInSystem = record.frames.empty() || !isInApp(record, record.frames.front());
  if (anySymbolHas(record.frames, "THE_PROCESS_HAS_FORKED") ||
      (record.isForkChild && !mayBeHang &&
       (record.isRuntimeAbort || (isInSystem && record.exception != Exception::Abort))))
    blameFork(record, diagnosis);
}

bool isRecursing(const CrashRecord& record) {
  constexpr size_t kLongestCycle = 6;
  constexpr size_t kLeadIn = 4;
  constexpr size_t kFewestFrames = 8;
  const std::span<const Frame> frames(record.frames);
  const auto isSame = [](const Frame& one, const Frame& other) {
    return one.symbol == other.symbol && (!one.symbol.empty() || (one.address && one.address == other.address));
  };
  for (size_t start = 0; start <= kLeadIn; ++start) {
    for (size_t cycle = 1; cycle <= kLongestCycle && start + std::max(kFewestFrames, 3 * cycle) <= frames.size();
         ++cycle) {
      const auto ring = frames.subspan(start);
      if (std::ranges::equal(ring.first(ring.size() - cycle), ring.subspan(cycle), isSame)) return true;
    }
  }
  return false;
}

}  // namespace objc_isa::crash
