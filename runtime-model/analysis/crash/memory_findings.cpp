#include "runtime-model/analysis/crash/memory_findings.h"

#include "decoder/arch/registers.h"
#include "decoder/malloc/malloc_marks.h"
#include "decoder/reports/scanner.h"
#include "runtime-model/analysis/crash/site.h"
#include "runtime-model/analysis/dispatch/cache_view.h"
#include "runtime-model/analysis/dispatch/near_miss.h"
#include "runtime-model/analysis/heap/pools.h"
#include "runtime-model/analysis/verify/verify.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objects/identity.h"

namespace objc_isa::crash {
namespace {

constexpr unsigned kPointersInMessage = 8;

std::optional<std::string> firstBrokenInvariant(const Runtime& runtime, Address cls) {
  Verifier verifier(runtime);
  verifier.checkLineage(cls);
  if (verifier.result().problems.empty()) return std::nullopt;
  const Problem& problem = verifier.result().problems.front();
  return fmt::format("{}: {} [{}]", problem.cls.label(), problem.message, problem.rule);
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
  const std::vector<ListedClass>& classes = runtime.classes().all().classes;
  std::vector<std::string> system;
  size_t done = 0;
  for (const ListedClass& listed : classes) {
    if (++done % 256 == 0) runtime.process().progress("Searching classes", done, classes.size());
    const auto cls = Class::read(runtime, listed.address);
    if (!cls || !hasOwnMethod(*cls, selector)) continue;
    (runtime.process().inSharedCache(listed.address) ? system : diagnosis.candidates).push_back(cls->ref().label());
  }
  diagnosis.candidates.insert(diagnosis.candidates.end(), system.begin(), system.end());
}

void explainMissingMethod(const Runtime& runtime, const Identity& receiver, Diagnosis& diagnosis) {
  const std::string& name = *diagnosis.selector;
  diagnosis.nearSelectors = nearSelectors(receiver, name);
  if (const auto found = methodFrom(runtime, receiver.classAddress, name))
    diagnosis.evidence.push_back({"method", "", *found, "exists now: it was added late, or declined the message"});
  if (const auto found = methodOnOtherSide(receiver, name)) {
    diagnosis.evidence.push_back(
        {"method", "", *found, receiver.self ? "exists as an instance method" : "exists as a class method"});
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
  const std::vector<ListedClass>& classes = runtime.classes().inUse().classes;
  size_t done = 0;
  for (const ListedClass& listed : classes) {
    if (++done % 256 == 0) runtime.process().progress("Searching classes", done, classes.size());
    const auto cls = Class::read(runtime, listed.address);
    // xzone rounds a size up by as much as a quarter.
    const uint64_t size = cls && cls->isRealized() ? alignUp(cls->ro().instanceSize, kMallocQuantum) : 0;
    if (size > block.range.size || 5 * size <= 4 * block.range.size) continue;
    if (!methodFrom(runtime, listed.address, *diagnosis.selector)) continue;
    return diagnosis.evidence.push_back(
        {"block", "", fmt::format("{} bytes", block.range.size),
         fmt::format("fits {}, which has the method: the address may have been reused", cls->ref().label())});
  }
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
    diagnosis.unknowns.clear();
    diagnosis.nextStep.clear();
    return diagnosis.conclude(Cause::DuplicateClass, Confidence::Likely,
                              fmt::format("duplicate class: the {} of {} has {}, but the receiver's is that of {}",
                                          own.ref().label(), listed.image->name(), *diagnosis.selector, image->name()));
  }
}

// What the autorelease pools say of a dead receiver.
void addPoolFindings(const Runtime& runtime, const CrashRecord& record, Diagnosis& diagnosis) {
  if (isDrainingPool(record.frames)) diagnosis.evidence.push_back({"pool", "", "", "was releasing this object"});
  // Finding the pools reads the whole heap, which is too slow on a device to do unasked.
  if (runtime.process().source().info().isRemote || !diagnosis.receiver) return;
  const Address receiver = runtime.abi().strip(*diagnosis.receiver);
  for (const ThreadPools& pools : findPools(runtime).threads) {
    const auto entry =
        std::ranges::find(pools.entries, receiver, [](const PoolEntry& each) { return each.slot.object; });
    if (entry == pools.entries.end()) continue;
    diagnosis.evidence.push_back(
        {"pool", "", entry->slot.address.text(), "still holds this object: it was over-released"});
  }
}

void inspectInvalid(const Runtime& runtime, const Identity& identity, ReceiverFindings& found) {
  const Allocation& block = identity.allocation;
  found.isInvalid = identity.isa.has_value();
  found.isUnmapped = !identity.tagged && runtime.process().readSome(identity.address).empty();
  if (identity.allocation.isFree() && !isFill(identity.isa->word, kScribbleFreed))
    found.freed = "its address XOR a cookie, like the free blocks round it";
  // An isa with all of the runtime's marks, to a class whose header is there: it is the class that is broken.
  const Abi& abi = runtime.abi();
  found.isObject =
      identity.isa && identity.isa->nonpointer && identity.isa->defect == nullptr && !found.freed &&
      runtime.process().imageContaining(identity.classAddress) != nullptr && abi.wordSize == 8 &&
      std::ranges::count(runtime.classes().all().classes, identity.classAddress, &ListedClass::address) != 0;
  if (found.isObject) found.brokenInvariant = firstBrokenInvariant(runtime, identity.classAddress);
  if (!found.isObject && block.state == Allocation::State::InUse) {
    found.isReused = block.range.start == identity.address;
    found.description = fmt::format("{} a block of {} bytes that is in use", found.isReused ? "the start of" : "inside",
                                    block.range.size);
  }
}

}  // namespace

ReceiverFindings inspectReceiver(const Runtime& runtime, uint64_t receiver) {
  const Identity identity = identify(runtime, receiver);
  ReceiverFindings found;
  if (identity.isa) found.isaWord = identity.isa->word;
  if (identity.isa && !identity.isa->classIndex) found.classWord = identity.classAddress.value();
  if (identity.kind == ObjectKind::Freed && identity.allocation.state == Allocation::State::Free) {
    found.isInvalid = true;
    found.isRecordedFree = true;
    found.description = "a block that malloc's records say is free";
    if (identity.cls) found.className = identity.cls->ref().label();
  } else if (identity.kind == ObjectKind::Freed || identity.kind == ObjectKind::Invalid) {
    inspectInvalid(runtime, identity, found);
  } else if (identity.cls) {
    found.isObject = true;
    found.description = describe(identity);
    if (identity.isa && identity.isa->deallocating == true) found.description += ", which is being deallocated";
    found.classWord = identity.classAddress.value();
    found.className = ClassRef{identity.classAddress, identity.cls->ref().name}.label();
    found.brokenInvariant = firstBrokenInvariant(runtime, identity.self ? identity.address : identity.classAddress);
  } else {
    found.description = identity.reason;
  }
  return found;
}

std::optional<std::string> selectorName(const Runtime& runtime, uint64_t selector) {
  const std::string_view name = runtime.process().string(runtime.abi().strip(selector), "a selector").valueOr("");
  return name.empty() || std::ranges::any_of(name, isBlank) ? std::nullopt : std::optional(std::string(name));
}

std::optional<FatalMessage> findForwardedSend(const Runtime& runtime, std::string_view message) {
  const auto names = [&](std::string_view selector) {
    for (Scanner words(message); !words.atEnd();
         words.run([](char letter) { return !isWordLetter(letter) && letter != '_'; })) {
      if (words.run([](char letter) { return isWordLetter(letter) || letter == '_' || letter == ':'; }) == selector)
        return true;
    }
    return false;
  };
  Scanner scanner(message);
  for (unsigned count = 0; count < kPointersInMessage && scanner.seek("0x"); ++count) {
    const Identity identity = identify(runtime, parseDigits(scanner.run(isHexDigit), 16).value_or(0));
    if (!identity.cls) continue;
    const auto view = viewCache(*identity.cls);
    if (!view) continue;
    for (const ViewedEntry& entry : view->entries) {
      if (entry.forwards != true || !entry.selector || !names(*entry.selector)) continue;
      return FatalMessage{FatalMessage::Kind::UnrecognizedSelector,
                          identity.word,
                          {},
                          ClassRef{identity.classAddress, identity.cls->ref().name}.label(),
                          std::string(*entry.selector),
                          identity.self.has_value()};
    }
  }
  return std::nullopt;
}

bool jumpedThroughCache(const Runtime& runtime, const CrashRecord& record, Diagnosis& diagnosis) {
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
  diagnosis.evidence.push_back({"receiver", "", hex(identity.word), describe(identity)});
  diagnosis.evidence.push_back(
      {"selector", "", diagnosis.selector.value_or(hex(selector)), "cached with the pc as its IMP"});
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
      diagnosis.evidence.push_back({"broken", "", "", *broken});
  }
}

}  // namespace objc_isa::crash
