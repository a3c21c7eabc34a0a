// cache_t, the two words at 2 and 3 of a class, and the arithmetic of its hash table.
//
//   Outlined  buckets                 mask, occupied (and flags)
//   High16    mask:16 | buckets:48    occupied, flags
//   Low4      buckets | shift:4       occupied, flags; mask = 0xffff >> shift
//
// Where constant caches exist, bit 0 of the first word means that it points to one instead.
#pragma once

#include <optional>

#include "decoder/objc/abi.h"
#include "decoder/support/bytes.h"

namespace objc_isa {

struct CacheWords {
  bool constant = false;
  Address buckets;  // A constant cache's entries. Its mask is in its own header.
  uint32_t mask = 0;
  uint32_t occupied = 0;
  std::optional<uint16_t> flags;

  uint64_t capacity() const { return mask == 0 ? 0 : uint64_t{mask} + 1; }
};

struct Bucket {
  Address selector;
  Address imp;
};

// The sel of the bucket that sends an upward probe back to the start.
constexpr Address kEndMarker{1};

// `objcClass` is the whole structure, from its isa.
CacheWords decodeCacheWords(const Abi& abi, Record objcClass);
Bucket decodeBucket(const Abi& abi, Record bucket, Address owner);

uint32_t cacheHash(const CacheLayout& layout, Address selector, uint32_t mask);
uint32_t cacheNext(const CacheLayout& layout, uint32_t slot, uint32_t mask);
// The capacity of the fresh, empty table that one more entry would go into; absent if this one has room.
std::optional<uint32_t> capacityAfterGrowth(const CacheLayout& layout, uint32_t capacity, uint32_t occupied);

// preopt_cache_t: a perfect hash built into the shared cache. The header lies just before the entries.
struct ConstantHeader {
  int64_t fallbackOffset = 0;
  unsigned shift = 0;
  uint32_t mask = 0;
  uint32_t occupied = 0;

  uint32_t slotOf(uint64_t selectorOffset) const { return static_cast<uint32_t>(selectorOffset >> shift) & mask; }
};

struct ConstantEntry {
  uint32_t selectorOffset = 0;
  Address imp;
};

constexpr unsigned kConstantEntrySize = 8;
constexpr unsigned kNewestConstantVersion = 4;

unsigned constantHeaderSize(const CacheLayout& layout);
ConstantHeader decodeConstantHeader(const CacheLayout& layout, Bytes header);
// Absent for an empty slot.
std::optional<ConstantEntry> decodeConstantEntry(const CacheLayout& layout, uint64_t entry, Address owner);

}  // namespace objc_isa
