#include "runtime-model/analysis/verify/class_rules.h"

// What is wrong inside one class, as opposed to its links: its cache and its method lists.
#include <algorithm>

#include "runtime-model/analysis/dispatch/wild_pointers.h"
#include "runtime-model/analysis/verify/problem.h"
#include "runtime-model/objc/cache.h"
#include "runtime-model/objc/lineage.h"
#include "runtime-model/objc/method_list.h"

namespace objc_isa {
namespace {

Verdict problem(const Class& cls, std::string_view rule, std::string message) {
  return Problem{cls.ref(), Link::Cache, rule, std::move(message)};
}

std::string selectorLabel(const Runtime& runtime, Address selector) {
  const auto name = runtime.process().string(selector, "");
  return name ? std::string(*name) : fmt::format("{}", selector);
}

Verdict checkPlacement(const Class& cls, const Cache& cache, const std::vector<CacheEntry>& entries) {
  const CacheEntry* entry = cache.misplacedAmong(entries, cls.runtime().abi().cache);
  if (entry == nullptr) return std::nullopt;
  return problem(
      cls, "cache-entry-reachable",
      fmt::format("{} is cached in slot {}, where a probe from slot {} would never find it",
                  selectorLabel(cls.runtime(), entry->selector), entry->slot, cache.homeSlot(entry->selector)));
}

Verdict checkDuplicates(const Class& cls, std::vector<CacheEntry> entries) {
  std::ranges::sort(entries, {}, &CacheEntry::selector);
  const auto twice = std::ranges::adjacent_find(entries, {}, &CacheEntry::selector);
  if (twice == entries.end()) return std::nullopt;
  return problem(cls, "cache-entry-reachable",
                 fmt::format("{} is cached twice, so a probe never reaches one of them",
                             selectorLabel(cls.runtime(), twice->selector)));
}

Verdict checkImps(const Class& cls, const std::vector<CacheEntry>& entries) {
  auto& wild = cls.runtime().memo<WildPointers>();
  const auto entry = std::ranges::find_if(entries, [&](const CacheEntry& each) { return wild.includes(each.imp); });
  if (entry == entries.end()) return std::nullopt;
  return problem(cls, "imp-mapped",
                 fmt::format("its cache sends {} to {}, which is unmapped",
                             selectorLabel(cls.runtime(), entry->selector), entry->imp));
}

Result<Verdict> checkEndMarker(const Class& cls, const Cache& cache) {
  const auto marker = cls.runtime().abi().cache.endMarker;
  if (marker == CacheLayout::EndMarker::None) return Verdict();
  const uint32_t slot = cache.capacity() - (marker == CacheLayout::EndMarker::LastBucket ? 1 : 0);
  if (TRY(cache.at(slot)).selector == kEndMarker) return Verdict();
  return problem(cls, "cache-end-marker", fmt::format("its cache has no end marker in slot {}", slot));
}

// Within as many steps as any real hierarchy has, and as far as it can be read.
bool leadsTo(const Runtime& runtime, Address cls, Address ancestor) {
  for (size_t depth = 0; cls && cls != ancestor && depth < kDeepestInheritance; ++depth)
    cls = ObjcClass::read(runtime, cls).valueOr({}).superclass;
  return cls && cls == ancestor;
}

// A fallback that is merely off the chain is the consequence of a wrong superclass, and is left to that rule.
Result<Verdict> checkFallback(const Class& cls, const Cache& cache) {
  const Runtime& runtime = cls.runtime();
  if (cache.kind() != Cache::Kind::Constant || leadsTo(runtime, cls.superclass(), cache.fallback())) return Verdict();
  const Class fallback = TRY(Class::read(runtime, cache.fallback()));
  if (!leadsTo(runtime, fallback.address(), cls.address())) return Verdict();
  return problem(cls, "cache-fallback",
                 fmt::format("its constant cache falls back on {}, which is no superclass", fallback.ref().label()));
}

}  // namespace

Result<Verdict> verifyCache(const Class& cls) {
  const Cache cache = TRY(Cache::read(cls));
  if (auto found = TRY(checkFallback(cls, cache))) return found;
  std::vector<CacheEntry> entries = TRY(cache.entries());
  // A cache that is growing, or being flushed, has its empty buckets a moment before it loses its count.
  if (entries.empty()) return Verdict();
  // The runtime counts an entry just before it stores it.
  if (entries.size() != cache.occupied() && entries.size() + 1 != cache.occupied()) {
    return problem(
        cls, "cache-occupied",
        fmt::format("its cache says that {} slots are in use, but {} are", cache.occupied(), entries.size()));
  }
  if (auto found = TRY(checkEndMarker(cls, cache))) return found;
  if (auto found = checkPlacement(cls, cache, entries)) return found;
  if (auto found = checkImps(cls, entries)) return found;
  return checkDuplicates(cls, std::move(entries));
}

Result<Verdict> verifyMethods(const Class& cls) {
  // An idle class has only read-only lists, and they are most of all there are.
  if (!cls.runtime().process().hasRun() || cls.isIdle()) return Verdict();
  auto& wild = cls.runtime().memo<WildPointers>();
  for (const Result<MethodList>& list : methodListsOf(cls)) {
    if (!list) return list.failure();
    for (uint32_t index = 0; index < list->size(); ++index) {
      if (const auto name = list->nameAt(index); name && wild.includes(*name))
        return Fault::unreadable(*name, "a method's name");
      if (!wild.includes(list->impAt(index))) continue;
      const Method method = list->at(index);
      return Verdict(Problem{cls.ref(), Link::Bits, "imp-mapped",
                             fmt::format("its method {} jumps to {}, which is unmapped",
                                         method.selector.value_or("with no name"), method.imp)});
    }
  }
  return Verdict();
}

}  // namespace objc_isa
