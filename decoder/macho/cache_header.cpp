#include "decoder/macho/cache_header.h"

#include <algorithm>

namespace objc_isa::macho {
namespace {

constexpr uint32_t kWritable = 2;
constexpr uint64_t kLongestPath = 1024;

struct Mapping {
  uint64_t address, size, fileOffset;
  uint32_t maxProtection, initialProtection;
};

struct MappingWithSlide {
  uint64_t address, size, fileOffset;
  FileRange slideInfo;
  uint64_t flags;
  uint32_t maxProtection, initialProtection;
};

struct NumberedSubCache {
  Uuid uuid;
  uint64_t vmOffset;
};

struct NamedSubCache : NumberedSubCache {
  std::array<uint8_t, 32> suffix;
};

struct ImageText {
  Uuid uuid;
  uint64_t address;
  uint32_t size, pathOffset;
};

template <class Entry>
CacheMapping toMapping(const Entry& entry, FileRange slideInfo) {
  return {{Address(entry.address), entry.size},
          entry.fileOffset,
          (entry.maxProtection & kWritable) != 0,
          slideInfo,
          (entry.initialProtection & kWritable) != 0};
}

}  // namespace

std::optional<CacheHeader> CacheHeader::parse(Bytes bytes) {
  // The header ends where its first table, the mappings, begins.
  const uint32_t size = tryLoad<uint32_t>(bytes, 0x10).value_or(0);
  if (!asText(bytes).starts_with("dyld_v1") || size < 0x68 || size > bytes.size()) return std::nullopt;
  return CacheHeader(bytes, size);
}

template <class Entry>
std::vector<Entry> CacheHeader::table(uint64_t offset, uint64_t count) const {
  const Bytes bytes = sliceArray(bytes_, offset, count, sizeof(Entry)).value_or(Bytes());
  std::vector<Entry> entries;
  for (size_t at = 0; at < bytes.size(); at += sizeof(Entry)) entries.push_back(load<Entry>(bytes, at));
  return entries;
}

std::string_view CacheHeader::arch() const {
  const std::string_view name = textAt(bytes_, 7, 9);
  return name == "arm64ex1" ? "arm64e.x1" : name.substr(name.rfind(' ') + 1);
}

// Before dyld-1042 these eight bytes held the address of the accelerator tables.
Address CacheHeader::dyld() const { return Address(size_ > 0x1c8 ? field<uint64_t>(0x78) : 0); }

Address CacheHeader::base() const { return Address(tryLoad<Mapping>(bytes_, size_).value_or(Mapping{}).address); }

// A cache in one file states the room that it may slide in, not its own size. On OS X 10.11 its data lies below its
// header.
Range CacheHeader::region() const {
  if (field<uint32_t>(0x18c) != 0) return {base(), field<uint64_t>(0xe8)};
  Address start = base();
  Address end = base();
  for (const Mapping& entry : table<Mapping>(size_, field<uint32_t>(0x14))) {
    start = std::min(start, Address(entry.address));
    end = std::max(end, Address(entry.address + entry.size));
  }
  return {start, end - start};
}

std::vector<CacheMapping> CacheHeader::mappings() const {
  std::vector<CacheMapping> found;
  for (const auto& entry : table<MappingWithSlide>(field<uint32_t>(0x138), field<uint32_t>(0x13c))) {
    found.push_back(toMapping(entry, entry.slideInfo));
  }
  if (!found.empty()) return found;
  // An older cache has one slide info, for its second mapping.
  for (const auto& entry : table<Mapping>(size_, field<uint32_t>(0x14))) {
    found.push_back(toMapping(entry, found.size() == 1 ? field<FileRange>(0x38) : FileRange{}));
  }
  return found;
}

FileRange CacheHeader::subCacheTable() const {
  return {field<uint32_t>(0x188),
          field<uint32_t>(0x18c) * (size_ > 0x1c8 ? sizeof(NamedSubCache) : sizeof(NumberedSubCache))};
}

std::vector<SubCache> CacheHeader::subCaches() const {
  return subCachesIn(slice(bytes_, subCacheTable().offset, subCacheTable().size).value_or(Bytes()));
}

std::vector<SubCache> CacheHeader::subCachesIn(Bytes table) const {
  std::vector<SubCache> found;
  Cursor cursor(table);
  if (size_ > 0x1c8) {
    while (const auto entry = cursor.read<NamedSubCache>())
      found.push_back({entry->uuid, entry->vmOffset, std::string(textAt(entry->suffix))});
  } else {
    while (const auto entry = cursor.read<NumberedSubCache>())
      found.push_back({entry->uuid, entry->vmOffset, fmt::format(".{}", found.size() + 1)});
  }
  return found;
}

std::vector<CacheImage> CacheHeader::images() const {
  std::vector<CacheImage> found;
  for (const auto& entry : table<ImageText>(field<uint64_t>(0x88), field<uint64_t>(0x90))) {
    found.push_back({entry.uuid, Address(entry.address), textAt(bytes_, entry.pathOffset, kLongestPath)});
  }
  return found;
}

}  // namespace objc_isa::macho
