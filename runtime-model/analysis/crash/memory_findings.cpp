#include "decoder/arch/registers.h"
#include "decoder/malloc/malloc_marks.h"
#include "runtime-model/analysis/crash/steps.h"
#include "runtime-model/analysis/dispatch/near_miss.h"
#include "runtime-model/analysis/dispatch/thread_locks.h"
#include "runtime-model/analysis/heap/pointing_words.h"
#include "runtime-model/analysis/heap/pools.h"
#include "runtime-model/analysis/verify/verify.h"
#include "runtime-model/objc/cache.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objects/identity.h"

namespace objc_isa::crash {
namespace {

constexpr size_t kHoldersShown = 4;

std::string describeBreak(const Problem& problem) {
  return fmt::format("{}: {} [{}]", problem.cls.label(), problem.message, problem.rule);
}

// Until `visit` returns true.
template <class Visit>
bool searchClasses(const Runtime& runtime, const ClassListing& listing, Visit visit) {
  size_t done = 0;
  return std::ranges::any_of(listing.classes, [&](const ListedClass& listed) {
    if (++done % 256 == 0) runtime.process().progress("Searching classes", done, listing.classes.size());
    return visit(listed.address);
  });
}

// A cache that is broken does not stop a search of the superclasses, and a stale register may hold any class.
bool blameLineage(const Runtime& runtime, Address cls, Diagnosis& diagnosis) {
  Verifier verifier(runtime);
  verifier.checkLineage(cls);
  for (const Problem& problem : verifier.result().causesFirst()) {
    if (problem.link != Link::Superclass) continue;
    diagnosis.className = problem.cls.label();
    diagnosis.classWord = problem.cls.address.value();
    diagnosis.show("broken", "", describeBreak(problem));
    diagnosis.conclude(Cause::CorruptCache, Confidence::Likely,
                       fmt::format("corrupt class: the superclass of {} is damaged", problem.cls.label()));
    return true;
  }
  return false;
}

bool hasOwnMethod(const Class& cls, Selector& selector) {
  const auto opens = [&](const Result<ListRef>& ref) {
    const auto list = ref ? MethodList::read(cls.runtime(), *ref) : ref.failure();
    return list && list->find(selector).valueOr({}).has_value();
  };
  return std::ranges::any_of(listsOf(cls, &ListWords::methods), opens);
}

// The app's own classes come first, as the likelier.
void findCandidates(const Runtime& runtime, std::string_view name, Diagnosis& diagnosis) {
  Selector& selector = runtime.selectors().named(name);
  std::vector<std::string> system;
  searchClasses(runtime, runtime.classes().all(), [&](Address address) {
    if (const auto cls = Class::read(runtime, address); cls && hasOwnMethod(*cls, selector))
      (runtime.process().inSharedCache(address) ? system : diagnosis.candidates).push_back(cls->ref().label());
    return false;
  });
  diagnosis.candidates.insert(diagnosis.candidates.end(), system.begin(), system.end());
}

void explainMissingMethod(const Runtime& runtime, const Identity& receiver, Diagnosis& diagnosis) {
  const std::string& name = *diagnosis.selector;
  diagnosis.nearSelectors = nearSelectors(receiver, name);
  if (const auto found = methodFrom(runtime, receiver.classAddress, name))
    diagnosis.show("method", *found, "exists now: it was added late, or declined the message");
  if (const auto found = methodOnOtherSide(receiver, name)) {
    diagnosis.show("method", *found, receiver.self ? "exists as an instance method" : "exists as a class method");
  }
}

// A freed block goes to the next request of its size, which is how a message reaches a stranger.
void addReuseFindings(const Runtime& runtime, const Identity& receiver, Diagnosis& diagnosis) {
  const Allocation& block = receiver.allocation;
  if (receiver.kind == ObjectKind::Freed && block.state == Allocation::State::Free) {
    return diagnosis.conclude(
        Cause::FreedObject, Confidence::Certain,
        fmt::format("use after free: the object that was sent {} is in a free block", *diagnosis.selector));
  }
  if (receiver.kind != ObjectKind::Instance || block.state != Allocation::State::InUse) return;
  searchClasses(runtime, runtime.classes().inUse(), [&](Address address) {
    const auto cls = Class::read(runtime, address);
    // xzone rounds a size up by as much as a quarter.
    const uint64_t size = cls && cls->isRealized() ? alignUp(cls->ro().instanceSize, kMallocQuantum) : 0;
    const bool fits = size <= block.range.size && 5 * size > 4 * block.range.size;
    if (!fits || !methodFrom(runtime, address, *diagnosis.selector)) return false;
    diagnosis.show("block", fmt::format("{} bytes", block.range.size),
                   fmt::format("fits {}, which has the method: the address may have been reused", cls->ref().label()));
    return true;
  });
}

// Another image has a class of the same name, and that one has the method.
void blameTwin(const Runtime& runtime, const Identity& receiver, Diagnosis& diagnosis) {
  if (methodFrom(runtime, receiver.classAddress, *diagnosis.selector)) return;
  const Class& own = receiver.self ? *receiver.self : *receiver.cls;
  const Image* image = runtime.classes().imageOf(own);
  for (const ListedClass& listed : runtime.classes().all().classes) {
    if (image == nullptr || listed.image == nullptr || listed.image == image || listed.name != own.ref().name) continue;
    const auto twin = Class::read(runtime, listed.address);
    if (!twin || !methodFrom(runtime, receiver.self ? twin->isa() : listed.address, *diagnosis.selector)) continue;
    return diagnosis.overrule(Cause::DuplicateClass, Confidence::Likely,
                              fmt::format("duplicate class: the {} of {} has {}, but the receiver's is that of {}",
                                          own.ref().label(), listed.image->name(), *diagnosis.selector, image->name()));
  }
}

// What the autorelease pools say of a dead receiver.
void addPoolFindings(const Runtime& runtime, const CrashRecord& record, Diagnosis& diagnosis) {
  if (anySymbolHas(record.frames, {"releaseReturnAutoreleaseTLS"}, 2)) {
    diagnosis.show("pool", "", "was releasing this object, from thread-specific data and not from a page");
  } else if (isDrainingPool(record.frames)) {
    diagnosis.show("pool", "", "was releasing this object");
  }
  // Finding the pools reads the whole heap, which is too slow on a device to do unasked.
  if (runtime.process().source().info().isRemote || !diagnosis.receiver) return;
  const Address receiver = runtime.abi().strip(*diagnosis.receiver);
  for (const ThreadPools& pools : findPools(runtime).threads) {
    const auto entry =
        std::ranges::find(pools.entries, receiver, [](const PoolEntry& each) { return each.slot.object; });
    if (entry == pools.entries.end()) continue;
    diagnosis.show("pool", entry->slot.address.text(), "still holds this object: it was over-released");
  }
}

}  // namespace

std::optional<std::string> firstBrokenInvariant(const Runtime& runtime, Address cls) {
  Verifier verifier(runtime);
  verifier.checkLineage(cls);
  const std::vector<Problem>& problems = verifier.result().problems;
  return problems.empty() ? std::nullopt : std::optional(describeBreak(problems.front()));
}

std::optional<std::string> selectorName(const Runtime& runtime, uint64_t selector) {
  const std::string_view name = runtime.process().string(runtime.abi().strip(selector), "a selector").valueOr("");
  return name.empty() || std::ranges::any_of(name, isBlank) ? std::nullopt : std::optional(std::string(name));
}

bool blameDamagedClass(const Runtime& runtime, const CrashRecord& record, Diagnosis& diagnosis) {
  for (const auto& [name, held] : record.registers) {
    const Identity identity = identify(runtime, held.value);
    const std::optional<Class>& cls = identity.self ? identity.self : identity.cls;
    if (cls && runtime.classes().isRegistered(*cls) && blameLineage(runtime, cls->address(), diagnosis)) return true;
  }
  // After an abort the registers are long gone, but the runtime has said that some class is damaged.
  if (!record.fatal || runtime.process().source().info().isRemote) return false;
  return searchClasses(runtime, runtime.classes().local(),
                       [&](Address cls) { return blameLineage(runtime, cls, diagnosis); });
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
      diagnosis.show(fmt::format("thread {}", thread + 1), "",
                     fmt::format("waits for {}, on thread {}", wanted, own.waitsForThread.value_or(0) + 1));
    }
    diagnosis.className = locksOf(*waiter)->waitsForInitialize->label;
    diagnosis.nextStep = "move the work that takes a lock or messages another class out of +initialize";
    diagnosis.conclude(Cause::InitializeDeadlock, Confidence::Certain,
                       fmt::format("deadlock in +initialize: that of {} can never finish", *diagnosis.className));
    return true;
  }
  return false;
}

bool blameCachedImp(const Runtime& runtime, const CrashRecord& record, Diagnosis& diagnosis) {
  if (!record.faultAddress || stripped(record, *record.faultAddress) != record.frames.front().address.value())
    return false;
  const Cpu cpu = runtime.abi().variant.cpu;
  const Identity identity = identify(runtime, record.value(canonicalRegister(cpu, "arg1")).value_or(0));
  const uint64_t selector = record.value(canonicalRegister(cpu, "arg2")).value_or(0);
  if (!identity.cls || selector == 0) return false;
  const auto cache = Cache::read(*identity.cls);
  const auto probe = cache ? cache->probe(Address(selector)) : cache.failure();
  if (!probe || !probe->hit || probe->visited.back().imp != record.frames.front().address) return false;
  diagnosis.receiver = identity.word;
  diagnosis.selector = selectorName(runtime, selector);
  diagnosis.classWord = identity.classAddress.value();
  diagnosis.className = identity.cls->ref().label();
  diagnosis.show("receiver", hex(identity.word), describe(identity));
  diagnosis.show("selector", diagnosis.selector.value_or(hex(selector)), "cached with the pc as its IMP");
  diagnosis.load = "jump";
  diagnosis.conclude(Cause::CorruptCache, Confidence::Likely,
                     "bad IMP: the method cache sent the message to an address that holds no code");
  return true;
}

void addMemoryFindings(const Runtime& runtime, const CrashRecord& record, Diagnosis& diagnosis) {
  if (diagnosis.cause == Cause::FreedObject) addPoolFindings(runtime, record, diagnosis);
  if (diagnosis.cause == Cause::FreedObject && diagnosis.selector && !diagnosis.className)
    findCandidates(runtime, *diagnosis.selector, diagnosis);

  if (diagnosis.cause == Cause::UnrecognizedSelector && diagnosis.receiver && diagnosis.selector) {
    const Identity receiver = identify(runtime, *diagnosis.receiver);
    if (receiver.cls) {
      diagnosis.classWord = receiver.classAddress.value();
      explainMissingMethod(runtime, receiver, diagnosis);
    }
    findCandidates(runtime, *diagnosis.selector, diagnosis);
    addReuseFindings(runtime, receiver, diagnosis);
    if (receiver.cls && diagnosis.cause == Cause::UnrecognizedSelector) blameTwin(runtime, receiver, diagnosis);
  }

  if (diagnosis.cause == Cause::CorruptCache && record.fatal && record.fatal->cls && diagnosis.classWord) {
    if (const auto broken = firstBrokenInvariant(runtime, Address(*diagnosis.classWord)))
      diagnosis.show("broken", "", *broken);
  }
}

void nameCulprits(const Runtime& runtime, Diagnosis& diagnosis) {
  if (diagnosis.cause != Cause::FreedObject || !diagnosis.receiver || runtime.process().source().info().isRemote)
    return;
  const Heap heap(runtime);
  References references(heap);
  Roots roots(references);
  std::vector<std::string> gaps;
  std::vector<HeapLink> links =
      findPointingWords(references, roots, {runtime.abi().strip(*diagnosis.receiver), 1}, gaps);
  std::erase_if(links, [](const HeapLink& link) {
    return link.kind != HeapLink::Kind::Ivar || link.ownership == Ownership::Weak;
  });
  std::ranges::sort(links, {},
                    [](const HeapLink& link) { return std::pair(link.ownership != Ownership::Unretained, link.slot); });
  for (const HeapLink& link : std::span(links).first(std::min(links.size(), kHoldersShown))) {
    std::string_view meaning = "an ivar that still points to it";
    if (link.ownership == Ownership::Unretained) meaning = "an unretained ivar that still points to it";
    if (link.ownership == Ownership::Strong) meaning = "a strong ivar that still points to it, so it was over-released";
    diagnosis.culprits.push_back({link.holder, link.holderLabel, link.name, nameOf(link.ownership)});
    diagnosis.show("held by", fmt::format("{}.{} of {}", link.holderLabel, link.name, link.holder), meaning);
  }
  if (!links.empty() && links.front().ownership == Ownership::Unretained) {
    diagnosis.nextStep = fmt::format("make {}.{} weak, or clear it before its object is deallocated",
                                     links.front().holderLabel, links.front().name);
  }
}

}  // namespace objc_isa::crash
