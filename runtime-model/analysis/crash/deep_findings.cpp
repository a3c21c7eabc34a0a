#include "runtime-model/analysis/crash/deep_findings.h"

#include "decoder/malloc/malloc_marks.h"
#include "runtime-model/analysis/dispatch/thread_locks.h"
#include "runtime-model/analysis/verify/verify.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objects/identity.h"

namespace objc_isa::crash {
namespace {

// The runtime reads nothing further into a class than its bits.
constexpr uint64_t kClassWords = 5;

// A cache that is broken does not stop a search of the superclasses, and a stale register may hold any class.
bool blameLineage(const Runtime& runtime, Address cls, Diagnosis& diagnosis) {
  Verifier verifier(runtime);
  verifier.checkLineage(cls);
  for (const Problem& problem : verifier.result().causesFirst()) {
    if (problem.link != Link::Superclass) continue;
    diagnosis.className = problem.cls.label();
    diagnosis.classWord = problem.cls.address.value();
    diagnosis.evidence.push_back(
        {"broken", "", "", fmt::format("{}: {} [{}]", problem.cls.label(), problem.message, problem.rule)});
    diagnosis.conclude(Cause::CorruptCache, Confidence::Likely,
                       fmt::format("corrupt class: the superclass of {} is damaged", problem.cls.label()));
    return true;
  }
  return false;
}

}  // namespace

std::optional<FaultingLoad> findLoadInMemory(const Runtime& runtime, const CrashRecord& record) {
  const Abi& abi = runtime.abi();
  if (!record.faultAddress || abi.wordSize != 8) return std::nullopt;
  std::optional<FaultingLoad> found;
  for (const auto& [name, held] : record.registers) {
    if (held.value == 0 || held.value % kMallocQuantum != 0 || isNearStackPointer(record, held.value)) continue;
    const Identity identity = identify(runtime, held.value);
    if (!identity.isa || identity.kind == ObjectKind::Instance || identity.self) continue;
    const uint64_t offset = abi.strip(*record.faultAddress) - identity.classAddress;
    if (offset < abi.wordSize || offset >= kClassWords * abi.wordSize) continue;
    // Much memory starts with zero, so there it must be a block that malloc has freed.
    if (!identity.classAddress && identity.kind != ObjectKind::Freed) continue;
    if (found && found->receiver != held.value) return std::nullopt;
    found = FaultingLoad{.kind = FaultingLoad::Kind::ClassField,
                         .receiverRegister = name,
                         .selectorRegister = {},
                         .classRegister = {},
                         .isaRegister = {},
                         .receiver = held.value,
                         .classWord = identity.classAddress.value(),
                         .isaWord = identity.isa->word,
                         .fieldOffset = offset};
  }
  return found;
}

bool blameDamagedClass(const Runtime& runtime, const CrashRecord& record, Diagnosis& diagnosis) {
  for (const auto& [name, held] : record.registers) {
    const Identity identity = identify(runtime, held.value);
    const std::optional<Class>& cls = identity.self ? identity.self : identity.cls;
    if (cls && runtime.classes().isRegistered(*cls) && blameLineage(runtime, cls->address(), diagnosis)) return true;
  }
  // After an abort the registers are long gone, but the runtime has said that some class is damaged.
  if (!record.fatal || runtime.process().source().info().isRemote) return false;
  const std::vector<ListedClass>& classes = runtime.classes().local().classes;
  size_t done = 0;
  return std::ranges::any_of(classes, [&](const ListedClass& listed) {
    if (++done % 256 == 0) runtime.process().progress("Searching classes", done, classes.size());
    return blameLineage(runtime, listed.address, diagnosis);
  });
}

bool blameInitializeDeadlock(const Runtime& runtime, Diagnosis& diagnosis) {
  const Locks locks = readLocks(runtime);
  const auto locksOf = [&](size_t thread) { return std::ranges::find(locks.threads, thread, &ThreadLocks::thread); };
  for (const std::vector<size_t>& ring : locks.deadlocks) {
    const auto waiter =
        std::ranges::find_if(ring, [&](size_t thread) { return locksOf(thread)->waitsForInitialize.has_value(); });
    if (waiter == ring.end()) continue;
    for (const size_t thread : ring) {
      const ThreadLocks& own = *locksOf(thread);
      const std::string wanted = own.waitsForInitialize ? fmt::format("+[{} initialize]", own.waitsForInitialize->label)
                                                        : "the lock on " + own.waitsForLock.value_or(Locked{}).label;
      diagnosis.evidence.push_back(
          {fmt::format("thread {}", thread + 1), "", "",
           fmt::format("waits for {}, on thread {}", wanted, own.waitsForThread.value_or(0) + 1)});
    }
    diagnosis.className = locksOf(*waiter)->waitsForInitialize->label;
    diagnosis.nextStep = "move the work that takes a lock or messages another class out of +initialize";
    diagnosis.conclude(Cause::InitializeDeadlock, Confidence::Certain,
                       fmt::format("deadlock in +initialize: that of {} can never finish", *diagnosis.className));
    return true;
  }
  return false;
}

}  // namespace objc_isa::crash
