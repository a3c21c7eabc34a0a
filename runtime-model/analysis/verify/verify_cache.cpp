#include "runtime-model/analysis/verify/verify_cache.h"

#include <algorithm>

#include "runtime-model/analysis/dispatch/wild_pointers.h"
#include "runtime-model/objc/cache.h"
#include "runtime-model/objc/lineage.h"

namespace objc_isa {
namespace {

using CacheVerdict = std::optional<Problem>;

CacheVerdict problem(const Class& cls, std::string_view rule, std::string message) {
  return Problem{cls.ref(), Link::Cache, rule, std::move(message)};
}

std::string selectorLabel(const Runtime& runtime, Address selector) {
  const auto name = runtime.process().string(selector, "");
  return name ? std::string(*name) : fmt::format("{}", selector);
}

// For each slot, how many filled slots a probe can have crossed to get there. One pass, so that a
// full table costs no more than a sparse one.
std::vector<uint32_t> runLengths(const CacheLayout& layout, uint32_t capacity, const std::vector<CacheEntry>& entries) {
  const uint32_t mask = capacity - 1;
  std::vector<bool> filled(capacity);
  for (const CacheEntry& entry : entries) filled[entry.slot] = true;
  if (layout.endMarker == CacheLayout::EndMarker::LastBucket) filled[mask] = true;
  std::vector<uint32_t> runs(capacity);
  uint32_t run = 0;
  // Twice round, for the run that wraps.
  for (uint32_t step = 0, slot = 0; step < 2 * capacity; ++step, slot = cacheNext(layout, slot, mask)) {
    runs[slot] = run;
    run = filled[slot] ? run + 1 : 0;
  }
  return runs;
}

CacheVerdict checkPlacement(const Class& cls, const Cache& cache, const std::vector<CacheEntry>& entries) {
  const CacheLayout& layout = cls.runtime().abi().cache;
  const bool isConstant = cache.kind() == Cache::Kind::Constant;
  const std::vector<uint32_t> runs =
      isConstant ? std::vector<uint32_t>() : runLengths(layout, cache.capacity(), entries);
  for (const CacheEntry& entry : entries) {
    const uint32_t home = cache.homeSlot(entry.selector);
    const uint32_t distance = (layout.probesDownward ? home - entry.slot : entry.slot - home) & (cache.capacity() - 1);
    if (isConstant ? home == entry.slot : distance <= runs[entry.slot]) continue;
    return problem(cls, "cache-entry-reachable",
                   fmt::format("{} is cached in slot {}, where a probe from slot {} would never find it",
                               selectorLabel(cls.runtime(), entry.selector), entry.slot, home));
  }
  return std::nullopt;
}

CacheVerdict checkDuplicates(const Class& cls, std::vector<CacheEntry> entries) {
  std::ranges::sort(entries, {}, &CacheEntry::selector);
  const auto twice = std::ranges::adjacent_find(entries, {}, &CacheEntry::selector);
  if (twice == entries.end()) return std::nullopt;
  return problem(cls, "cache-entry-reachable",
                 fmt::format("{} is cached twice, so a probe never reaches one of them",
                             selectorLabel(cls.runtime(), twice->selector)));
}

CacheVerdict checkImps(const Class& cls, const std::vector<CacheEntry>& entries) {
  auto& wild = cls.runtime().memo<WildPointers>();
  const auto entry = std::ranges::find_if(entries, [&](const CacheEntry& each) { return wild.includes(each.imp); });
  if (entry == entries.end()) return std::nullopt;
  return problem(cls, "imp-mapped",
                 fmt::format("its cache sends {} to {}, which is unmapped",
                             selectorLabel(cls.runtime(), entry->selector), entry->imp));
}

Result<CacheVerdict> checkEndMarker(const Class& cls, const Cache& cache) {
  const auto marker = cls.runtime().abi().cache.endMarker;
  if (marker == CacheLayout::EndMarker::None) return CacheVerdict();
  const uint32_t slot = cache.capacity() - (marker == CacheLayout::EndMarker::LastBucket ? 1 : 0);
  if (TRY(cache.at(slot)).selector == kEndMarker) return CacheVerdict();
  return problem(cls, "cache-end-marker", fmt::format("its cache has no end marker in slot {}", slot));
}

// Within as many steps as any real hierarchy has, and as far as it can be read.
bool leadsTo(const Runtime& runtime, Address cls, Address ancestor) {
  for (size_t depth = 0; cls && cls != ancestor && depth < kDeepestInheritance; ++depth)
    cls = ObjcClass::read(runtime, cls).valueOr({}).superclass;
  return cls && cls == ancestor;
}

// A fallback that is merely off the chain is the consequence of a wrong superclass, and is left to that rule.
Result<CacheVerdict> checkFallback(const Class& cls, const Cache& cache) {
  const Runtime& runtime = cls.runtime();
  if (cache.kind() != Cache::Kind::Constant || leadsTo(runtime, cls.superclass(), cache.fallback()))
    return CacheVerdict();
  const Class fallback = TRY(Class::read(runtime, cache.fallback()));
  if (!leadsTo(runtime, fallback.address(), cls.address())) return CacheVerdict();
  return problem(cls, "cache-fallback",
                 fmt::format("its constant cache falls back on {}, which is no superclass", fallback.ref().label()));
}

Result<CacheVerdict> checkContents(const Class& cls) {
  const Cache cache = TRY(Cache::read(cls));
  if (auto found = TRY(checkFallback(cls, cache))) return found;
  std::vector<CacheEntry> entries = TRY(cache.entries());
  // A cache that is growing, or being flushed, has its empty buckets a moment before it loses its count.
  if (entries.empty()) return CacheVerdict();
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

}  // namespace

Result<CacheVerdict> verifyCache(const Class& cls) {
  const Process& process = cls.runtime().process();
  auto finding = checkContents(cls);
  if (finding || !process.isDamage(finding.failure())) return finding;
  return problem(cls, "cache-readable", process.explain(finding.failure()));
}

}  // namespace objc_isa
