// The header of a dyld shared cache file, or of a cache in memory. Addresses are unslid.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "decoder/macho/header.h"

namespace objc_isa::macho {

struct CacheMapping {
  Range range;
  uint64_t fileOffset = 0;
  bool writable = false;
  FileRange slideInfo;
  bool startsWritable = false;  // __DATA_CONST does not: dyld opens it only to patch a binding.
};

struct SubCache {
  Uuid uuid;
  uint64_t vmOffset = 0;
  std::string suffix;
};

struct CacheImage {
  Uuid uuid;
  Address address;
  std::string_view path;
};

// A view: the tables are parsed when they are asked for.
class CacheHeader {
public:
  // Enough for the fixed fields and the mappings that follow them.
  static constexpr size_t kLeadingBytes = 0x1000;

  static std::optional<CacheHeader> parse(Bytes bytes);

  // From the magic, "dyld_v1  arm64e".
  std::string_view arch() const;
  Uuid uuid() const { return field<Uuid>(0x58); }
  Uuid symbolsUuid() const { return field<Uuid>(0x190); }
  FileRange localSymbols() const { return field<FileRange>(0x48); }
  uint64_t objcOptsOffset() const { return field<uint64_t>(0x1d0); }
  // From dyld-940 the local symbols' entries are wider, and count from the cache's base.
  bool hasWideSymbolEntries() const { return size_ >= 0x190; }
  Address dyld() const;
  // Where the header itself is mapped.
  Address base() const;
  // Every file of the cache together; only a main file knows.
  Range region() const;

  std::vector<CacheMapping> mappings() const;
  // None unless the bytes reach their table. It follows the images' paths, some 300 KB into a real cache.
  std::vector<SubCache> subCaches() const;
  FileRange subCacheTable() const;
  std::vector<SubCache> subCachesIn(Bytes table) const;
  std::vector<CacheImage> images() const;

private:
  CacheHeader(Bytes bytes, uint32_t size) : bytes_(bytes), size_(size) {}

  // Zero for a field that came after this cache was built.
  template <class T>
  T field(size_t offset) const {
    return tryLoad<T>(bytes_.first(size_), offset).value_or(T{});
  }
  template <class Entry>
  std::vector<Entry> table(uint64_t offset, uint64_t count) const;

  Bytes bytes_;
  uint32_t size_;
};

}  // namespace objc_isa::macho
