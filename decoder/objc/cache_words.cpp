#include "decoder/objc/cache_words.h"

#include <algorithm>

namespace objc_isa {

CacheWords decodeCacheWords(const Abi& abi, Record objcClass) {
  const CacheLayout& layout = abi.cache;
  const uint64_t word = objcClass.wordAt(2);
  CacheWords cache;
  cache.occupied =
      layout.occupiedSize == 4 ? objcClass.u32(layout.occupiedOffset) : objcClass.u16(layout.occupiedOffset);
  if (layout.flagsOffset) cache.flags = objcClass.u16(*layout.flagsOffset);

  if (layout.constantVersion != 0 && (word & 1) != 0) {
    cache.constant = true;
    cache.buckets = abi.strip(word & layout.constantEntriesMask);
    return cache;
  }
  cache.buckets = Address(word & layout.bucketsMask);
  switch (layout.storage) {
  case CacheLayout::Storage::Outlined:
    cache.mask = abi.wordSize == 8 ? objcClass.u32(abi.words(3)) : objcClass.u16(abi.words(3));
    break;
  case CacheLayout::Storage::High16: cache.mask = static_cast<uint32_t>(word >> 48); break;
  case CacheLayout::Storage::Low4: cache.mask = 0xffffU >> (word & 0xf); break;
  }
  return cache;
}

Bucket decodeBucket(const Abi& abi, Record bucket, Address owner) {
  const Address selector(bucket.wordAt(abi.cache.impFirst ? 1 : 0) & ~abi.memoryTag.mask());
  uint64_t imp = bucket.wordAt(abi.cache.impFirst ? 0 : 1);
  if (abi.cache.impXorClass && imp != 0 && selector != kEndMarker) imp ^= owner.value();
  return {selector, abi.strip(imp)};
}

uint32_t cacheHash(const CacheLayout& layout, Address selector, uint32_t mask) {
  const uint64_t value = selector.value();
  return static_cast<uint32_t>(layout.shiftXorHash ? value ^ (value >> 7) : value) & mask;
}

uint32_t cacheNext(const CacheLayout& layout, uint32_t slot, uint32_t mask) {
  return (layout.probesDownward ? slot - 1 : slot + 1) & mask;
}

std::optional<uint32_t> capacityAfterGrowth(const CacheLayout& layout, uint32_t capacity, uint32_t occupied) {
  if (capacity == 0) return layout.initialCapacity;
  // A flushed cache points at shared, read-only buckets and is replaced at the same size.
  if (occupied == 0) return capacity;
  const uint64_t needed = uint64_t{occupied} + (layout.endMarker == CacheLayout::EndMarker::LastBucket ? 2 : 1);
  const uint64_t allowed =
      capacity <= layout.fillsCompletelyUpTo ? capacity : uint64_t{capacity} * layout.fillEighths / 8;
  if (needed <= allowed) return std::nullopt;
  return static_cast<uint32_t>(std::min<uint64_t>(uint64_t{capacity} * 2, layout.maxCapacity));
}

unsigned constantHeaderSize(const CacheLayout& layout) { return layout.constantVersion >= 3 ? 16 : 8; }

// fallback offset (32 bits, 64 from version 3) | mask:11, shift:5 | has_inlines, occupied:14
ConstantHeader decodeConstantHeader(const CacheLayout& layout, Bytes header) {
  const bool isWide = layout.constantVersion >= 3;
  const auto parameters = load<uint32_t>(header, isWide ? 8 : 4);
  return {.fallbackOffset = isWide ? load<int64_t>(header) : load<int32_t>(header),
          .shift = static_cast<unsigned>(BitField{0, 5}.of(parameters)),
          .mask = static_cast<uint32_t>(BitField{5, 11}.of(parameters)),
          .occupied = static_cast<uint32_t>(BitField{16, 14}.of(parameters))};
}

// Version 1: imp offset:32 | selector offset:32. Later: selector offset:26 | imp offset in words:38.
std::optional<ConstantEntry> decodeConstantEntry(const CacheLayout& layout, uint64_t entry, Address owner) {
  const bool isFirstVersion = layout.constantVersion == 1;
  const BitField selector = isFirstVersion ? BitField{0, 32} : BitField{38, 26};
  if (selector.of(entry) == lowBits(selector.width)) return std::nullopt;
  const uint64_t distance = isFirstVersion ? entry >> 32 : static_cast<uint64_t>(BitField{0, 38}.signedOf(entry) * 4);
  return ConstantEntry{static_cast<uint32_t>(selector.of(entry)), owner - distance};
}

}  // namespace objc_isa
