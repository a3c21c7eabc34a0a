#include <array>

#include "decoder/malloc/malloc_marks.h"
#include "decoder/support/bit_field.h"
#include "decoder/support/bytes.h"
#include "runtime-model/analysis/crash/steps.h"

namespace objc_isa::crash {
namespace {

constexpr uint64_t kPoolMagic = 0xa1a1a1a1;
constexpr uint64_t kPoolScribble = 0xa3a3a3a3a3a3a3a3;
constexpr uint64_t kPoolEntryMask = 0x0f00ffffffffffff;

// A caller that keeps the object without retaining it, or that shows when it was lost.
struct TellingCaller {
  std::string_view symbol;
  std::string_view meaning;
  std::string_view nextStep;
};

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
  const size_t depth = depthOfCaller(record.frames) + 1;
  const auto found = std::ranges::find_if(
      kTellingCallers, [&](const TellingCaller& each) { return anySymbolHas(record.frames, {each.symbol}, depth); });
  if (found == kTellingCallers.end()) return;
  diagnosis.show("caller", "", found->meaning);
  if (diagnosis.nextStep.empty()) diagnosis.nextStep = found->nextStep;
  // Foundation named that function for this very crash.
  if (found != kTellingCallers.begin() || diagnosis.confidence == Confidence::Certain) return;
  diagnosis.unknowns.clear();
  diagnosis.conclude(Cause::FreedObject, Confidence::Likely,
                     "use after free: a KVO observer was freed without being removed");
}

// Swift asks the current executor for its type, and a task that was unwound has left that pointing at dead stack.
bool blameExecutor(const CrashRecord& record, Diagnosis& diagnosis) {
  const auto& frames = record.frames;
  const bool isInCheck = anySymbolHas(frames, {"isMainExecutor", "isCurrentExecutor"}, 4);
  if (!isInCheck || !anySymbolHas(frames, {"swift_getObjectType"}, 3)) return false;
  const bool isOnStack = diagnosis.receiver && isNearStackPointer(record, *diagnosis.receiver);
  diagnosis.overrule(
      Cause::StaleExecutor, isOnStack || record.hasSwallowedException ? Confidence::Likely : Confidence::Possible,
      "stale executor: Swift's check of the current actor read an executor that no longer exists",
      "break on objc_exception_throw: an exception that unwinds through a Swift task, and is caught, leaves "
      "this behind");
  if (isOnStack) diagnosis.show("executor", "", "is on the thread's stack, where no object lives");
  if (record.hasSwallowedException) {
    diagnosis.show("earlier", "", "AppKit swallowed an exception");
  } else {
    diagnosis.unknowns.emplace_back("whether an exception was caught earlier, which the console log would show");
  }
  return true;
}

bool waitsForInitialize(std::span<const Frame> frames) {
  if (anySymbolHas(frames, {"WAITING_FOR_ANOTHER_THREAD_TO_FINISH_CALLING", "waitForInitializeToComplete"}, 6))
    return true;
  // Since objc4-866 it waits for the class's own lock. A +initialize that itself waits has its own frames in between.
  return anySymbolHas(frames, {"ulock_wait"}, 1) &&
         anySymbolHas(frames, {"initializeNonMetaClass"}, depthOfCaller(frames));
}

void blameFork(const CrashRecord& record, Diagnosis& diagnosis) {
  const bool isRefused = anySymbolHas(record.frames, {"THE_PROCESS_HAS_FORKED"}) || record.isRuntimeAbort;
  diagnosis.overrule(Cause::ForkSafety, isRefused ? Confidence::Likely : Confidence::Possible,
                     "unsafe fork: the child of a threaded process used a system framework before exec",
                     "spawn or exec the child, or do that work before forking");
  if (!isRefused) diagnosis.unknowns.emplace_back("whether the same code would have crashed in the parent");
}

// The value that objc_storeStrong leaves in a variable while it changes it.
bool blameRace(const CrashRecord& record, Diagnosis& diagnosis) {
  constexpr uint64_t kMarker = 0x400000000000bad0;
  constexpr uint64_t kLowHalf = 0xbad0;
  constexpr uint64_t kLargestOffset = 0x100;
  // The kernel may drop the top bits of a fault address, and a 32-bit runtime has none.
  const auto isMarker = [=](std::optional<uint64_t> word) { return word == kMarker || word == kLowHalf; };
  const bool hasNoAddress = record.exception == Exception::NonCanonical;
  const bool isOnMarker = isMarker(diagnosis.receiver) || isMarker(record.faultAddress) ||
                          record.faultAddress.value_or(0) - kMarker < kLargestOffset ||
                          (hasNoAddress && record.value("rdi") == kMarker);
  if (!record.isMemoryFault() || !isOnMarker) return false;
  diagnosis.overrule(Cause::PropertyRace, Confidence::Likely,
                     "race on a nonatomic property: one thread read a variable while another was storing to it",
                     "find the variable with Thread Sanitizer; make the property atomic, or guard it with a lock");
  diagnosis.unknowns.emplace_back("which thread was storing to it");
  diagnosis.show("marker", "0x400000000000bad0", "objc_storeStrong leaves it in a variable while changing it");
  return true;
}

}  // namespace

void heedSignatures(const CrashRecord& record, bool hasMemory, Diagnosis& diagnosis) {
  if (blameRace(record, diagnosis)) return;
  const bool isOpen = diagnosis.cause == Cause::Unknown || diagnosis.cause == Cause::NotObjc;
  const bool isAboutObject = diagnosis.cause == Cause::FreedObject || diagnosis.cause == Cause::BadPointer;
  if (record.isPaused || (hasMemory && isOpen && record.exception == Exception::Unstated)) return;
  if ((isOpen || isAboutObject) && record.exception != Exception::Killed && blameExecutor(record, diagnosis)) return;
  if (isAboutObject) return nameTellingCaller(record, diagnosis);
  if (!isOpen) return;
  if (!hasMemory && (record.mayBeHang() || record.exception == Exception::Abort) && waitsForInitialize(record.frames)) {
    diagnosis.overrule(
        Cause::InitializeDeadlock, Confidence::Possible,
        "deadlock in +initialize: this thread is waiting for another to finish one",
        "find the thread that is inside +initialize, and see what it waits for; on a core, `objc-isa threads` does");
    diagnosis.unknowns.emplace_back("whether the other thread waits for this one, or is merely slow");
    return;
  }
  const bool isInSystem = record.frames.empty() || !isInApp(record, record.frames.front());
  if (anySymbolHas(record.frames, {"THE_PROCESS_HAS_FORKED"}) ||
      (record.isForkChild && !record.mayBeHang() &&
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

std::optional<std::string> neverAnObject(const CrashRecord& record, uint64_t pointer) {
  const uint64_t wordSize = record.wordSize();
  if (pointer < 16 * kSmallestPage) return fmt::format("the small integer {}, not an address", pointer);
  if (isFill(pointer, kScribbleFreed))
    return "0x55 from MallocScribble: it was read out of something that had been freed";
  if (isFill(pointer, kScribbleNew))
    return "0xaa from MallocScribble: it was read from memory that was never initialized";
  if (pointer == kPoolScribble) return "a slot of an autorelease pool that had already been popped";
  if (const auto text = asPrintableText(pointer)) return fmt::format("the text \"{}\"", *text);
  if (pointer % wordSize != 0) return fmt::format("not aligned to {} bytes", wordSize);
  if (const ReportedImage* image = record.imageContaining(Address(pointer)))
    return fmt::format("in the code or constants of {}, as a C string or a selector is", image->name);
  return std::nullopt;
}

std::vector<std::string> harmlessSigns(const CrashRecord& record) {
  std::vector<std::string> signs;
  std::vector<std::string_view> constants;
  for (const auto& [name, held] : record.registers) {
    if (held.value == kPoolMagic || held.value == kPoolScribble || held.value == kPoolEntryMask)
      constants.emplace_back(name);
  }
  if (!constants.empty() && isDrainingPool(record.frames))
    signs.push_back(fmt::format("{} (constants of the pool's loop)", fmt::join(constants, ", ")));
  if (record.hasAuthenticationNote)
    signs.emplace_back("\"possible pointer authentication failure\" (said of any address with high bits set)");
  const auto far = record.value("far");
  if (far && record.faultAddress && stripped(record, *far) != stripped(record, *record.faultAddress))
    signs.emplace_back("far and esr (they are from a later exception, not from this fault)");
  if (record.exception == Exception::NonCanonical)
    signs.emplace_back("the fault address (a general-protection fault has none, so it is zero or stale)");
  return signs;
}

}  // namespace objc_isa::crash
