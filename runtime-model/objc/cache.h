// A class's method cache, probed as objc_msgSend probes it.
#pragma once

#include "runtime-model/objc/class.h"
#include "runtime-model/objc/selectors.h"

namespace objc_isa {

struct CacheEntry {
  uint32_t slot = 0;
  Address selector;  // Nil in an empty bucket, and kEndMarker in the marker.
  Address imp;
};

struct Probe {
  std::vector<CacheEntry> visited;  // In order. The last is the hit, or the bucket that ended the search.
  bool hit = false;
};

class Cache {
public:
  enum class Kind : uint8_t {
    Dynamic,
    Constant,   // Built into the shared cache. A miss goes on to the fallback class.
    Disguised,  // A constant cache that answers nothing until the class is initialized.
  };

  struct Insertion {
    uint32_t slot = 0;
    std::optional<uint32_t> newCapacity;  // Set where the table is replaced first, losing its entries.
  };

  static Result<Cache> read(const Class& cls);

  Kind kind() const { return kind_; }
  uint32_t capacity() const { return capacity_; }
  uint32_t occupied() const { return occupied_; }
  Address buckets() const { return buckets_; }
  Address fallback() const { return owner_.offsetBy(constant_.fallbackOffset); }

  uint32_t homeSlot(Address selector) const;
  Result<CacheEntry> at(uint32_t slot) const;
  // The slots that hold a selector.
  Result<std::vector<CacheEntry>> entries() const;
  // Without a SEL, every entry's name is compared; a match gives `selector` its SEL.
  Result<Probe> probe(Selector& selector) const;
  Result<Probe> probe(Address selector) const;
  // The first of `entries` that a probe would never find, if the cache had that layout.
  const CacheEntry* misplacedAmong(const std::vector<CacheEntry>& entries, const CacheLayout& layout) const;
  // Where the runtime will put a selector that `missed`. Nothing if the probe met no empty bucket.
  std::optional<Insertion> insertion(Address selector, const Probe& missed) const;

private:
  Cache(const Runtime& runtime, Address owner) : runtime_(&runtime), owner_(owner) {}

  Result<Cache> readConstant();
  Result<Cache> readDynamic(const Class& cls);

  const Runtime* runtime_;
  Address owner_;
  Kind kind_ = Kind::Dynamic;
  Address buckets_;
  uint32_t capacity_ = 0;
  uint32_t occupied_ = 0;
  bool isSharedEmpty_ = false;
  ConstantHeader constant_;
  Address selectorBase_;
};

}  // namespace objc_isa
