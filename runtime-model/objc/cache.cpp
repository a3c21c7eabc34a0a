#include "runtime-model/objc/cache.h"

#include <algorithm>

#include "runtime-model/objc/shared_tables.h"

namespace objc_isa {
namespace {

constexpr const char* kCache = "the method cache";
constexpr const char* kBuckets = "the cache's bucket";

}  // namespace

Result<Cache> Cache::read(const Class& cls) {
  Cache cache(cls.runtime(), cls.address());
  // Until then the two words are the compiler's, or the cache builder's promise.
  if (!cls.isRealized()) return cache;
  if (cls.runtime().abi().cache.refuted) {
    return Fault::unsupported(cls.address(), "the cache of the class", "has a layout that objc-isa does not know");
  }
  cache.buckets_ = cls.header().cache.buckets;
  return cls.header().cache.constant ? cache.readConstant() : cache.readDynamic(cls);
}

Result<Cache> Cache::readConstant() {
  const CacheLayout& layout = runtime_->abi().cache;
  if (layout.constantVersion > kNewestConstantVersion) {
    return Fault::unsupported(buckets_, "the constant cache", "has a format that is newer than objc-isa");
  }
  const unsigned size = constantHeaderSize(layout);
  kind_ = Kind::Constant;
  constant_ = decodeConstantHeader(layout, TRY(runtime_->process().bytes(buckets_ - size, size, kCache)));
  capacity_ = constant_.mask + 1;
  occupied_ = constant_.occupied;
  selectorBase_ = TRY(runtime_->sharedTables().selectorBase());
  return *this;
}

Result<Cache> Cache::readDynamic(const Class& cls) {
  const Abi& abi = runtime_->abi();
  const CacheWords& words = cls.header().cache;
  // For a moment while the class is realized, the second word is still the cache builder's pointer.
  if (runtime_->isEmptyCache(buckets_) && !std::has_single_bit(words.capacity())) return *this;
  if (words.capacity() > abi.cache.maxCapacity || (words.mask & (words.mask + 1)) != 0) {
    return Fault::corrupt(cls.address(), "the cache of the class", "has a mask that the runtime cannot have set");
  }
  capacity_ = static_cast<uint32_t>(words.capacity());
  occupied_ = words.occupied;
  isSharedEmpty_ = runtime_->isEmptyCache(buckets_);
  if (isSharedEmpty_) return *this;

  // Even with no capacity, objc_msgSend loads the first bucket.
  const auto first = at(0);
  if (!first && (occupied_ != 0 || runtime_->process().isDamage(first.failure()))) return first.failure();
  isSharedEmpty_ = !first;
  if (first && capacity_ == 0 && abi.cache.constantVersion != 0 && (first->selector.value() >> 63) != 0) {
    kind_ = Kind::Disguised;
    occupied_ = 0;
  }
  return *this;
}

uint32_t Cache::homeSlot(Address selector) const {
  if (kind_ == Kind::Constant) return constant_.slotOf(selector - selectorBase_);
  return cacheHash(runtime_->abi().cache, selector, capacity_ - 1);
}

Result<CacheEntry> Cache::at(uint32_t slot) const {
  const Abi& abi = runtime_->abi();
  if (isSharedEmpty_) return CacheEntry{slot, {}, {}};
  if (kind_ == Kind::Constant) {
    const auto word =
        TRY(runtime_->process().read<uint64_t>(buckets_ + (uint64_t{slot} * kConstantEntrySize), kBuckets));
    const auto entry = decodeConstantEntry(abi.cache, word, owner_);
    return entry ? CacheEntry{slot, selectorBase_ + entry->selectorOffset, entry->imp} : CacheEntry{slot, {}, {}};
  }
  const uint64_t size = abi.words(2);
  const Bucket bucket = decodeBucket(abi, TRY(runtime_->record(buckets_ + (slot * size), size, kBuckets)), owner_);
  return CacheEntry{slot, bucket.selector, bucket.imp};
}

Result<std::vector<CacheEntry>> Cache::entries() const {
  std::vector<CacheEntry> found;
  for (uint32_t slot = 0; slot < capacity_ && !isSharedEmpty_; ++slot) {
    const CacheEntry entry = TRY(at(slot));
    if (entry.selector && entry.selector != kEndMarker) found.push_back(entry);
  }
  return found;
}

Result<Probe> Cache::probe(Address selector) const {
  Probe probe;
  const uint32_t limit = kind_ == Kind::Constant ? 1 : capacity_;
  for (uint32_t slot = homeSlot(selector); probe.visited.size() < limit;
       slot = cacheNext(runtime_->abi().cache, slot, capacity_ - 1)) {
    const CacheEntry& entry = probe.visited.emplace_back(TRY(at(slot)));
    probe.hit = entry.selector == selector;
    if (probe.hit || !entry.selector) break;
  }
  return probe;
}

Result<Probe> Cache::probe(Selector& selector) const {
  if (selector.address) return probe(selector.address);
  std::optional<Fault> fault;
  for (const CacheEntry& entry : TRY(entries())) {
    if (selector.isNotPrebuilt && runtime_->selectors().isPrebuilt(entry.selector)) continue;
    const auto name = runtime_->process().string(entry.selector, "a cached selector's name");
    // objc_msgSend never reads the name, so a bad one would not stop it.
    if (!name && !runtime_->process().isDamage(name.failure())) fault = name.failure();
    if (name && *name == selector.name) return probe(selector.address = entry.selector);
  }
  if (fault) return *fault;
  return Probe{};
}

// One pass counts the filled slots that a probe can have crossed to each, so a full table costs no more than a sparse
// one.
const CacheEntry* Cache::misplacedAmong(const std::vector<CacheEntry>& entries, const CacheLayout& layout) const {
  const uint32_t mask = capacity_ - 1;
  std::vector<bool> filled(capacity_);
  for (const CacheEntry& entry : entries) filled[entry.slot] = true;
  if (at(mask).valueOr({}).selector == kEndMarker) filled[mask] = true;
  std::vector<uint32_t> runs(capacity_);
  // Twice round, for the run that wraps.
  for (uint32_t step = 0, slot = 0, run = 0; step < 2 * capacity_; ++step, slot = cacheNext(layout, slot, mask)) {
    runs[slot] = run;
    run = filled[slot] ? run + 1 : 0;
  }
  const auto misplaced = std::ranges::find_if(entries, [&](const CacheEntry& entry) {
    if (kind_ == Kind::Constant) return homeSlot(entry.selector) != entry.slot;
    const uint32_t home = cacheHash(layout, entry.selector, mask);
    return ((layout.probesDownward ? home - entry.slot : entry.slot - home) & mask) > runs[entry.slot];
  });
  return misplaced != entries.end() ? &*misplaced : nullptr;
}

std::optional<Cache::Insertion> Cache::insertion(Address selector, const Probe& missed) const {
  const CacheLayout& layout = runtime_->abi().cache;
  if (const auto capacity = capacityAfterGrowth(layout, capacity_, occupied_)) {
    const uint32_t mask = *capacity - 1;
    const uint32_t slot = cacheHash(layout, selector, mask);
    const bool isMarker = layout.endMarker == CacheLayout::EndMarker::LastBucket && slot == mask;
    return Insertion{isMarker ? 0 : slot, capacity};
  }
  if (missed.visited.empty() || missed.visited.back().selector) return std::nullopt;
  return Insertion{missed.visited.back().slot, std::nullopt};
}

}  // namespace objc_isa
