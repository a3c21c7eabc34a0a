#include "runtime-model/process/images/shared_cache.h"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "decoder/macho/local_symbols.h"

namespace objc_isa {
namespace {

// Where dyld's builder has put caches before sliding, for each CPU.
constexpr std::array<uint64_t, 7> kUnslidBases{0x180000000,    0x7ff800000000, 0x7fff20000000, 0x7fff00000000,
                                               0x7fff80000000, 0x1a000000,     0x20000000};
// Room for a thousand. A real cache has about a hundred.
constexpr uint64_t kLargestSubCacheTable = 1 << 16;

std::optional<macho::CacheHeader> headerAt(const Memory& memory, Address base) {
  const uint64_t wanted = macho::CacheHeader::kLeadingBytes;
  const Bytes lent = memory.readSome(base, wanted);
  return macho::CacheHeader::parse(lent.size() >= wanted ? lent : memory.bytes(base, wanted, "").valueOr({}));
}

// The slide at which a cache file explains every listed image that it has, if it has any.
std::optional<uint64_t> slideThatFits(const macho::CacheHeader& header, const ImageList& images) {
  std::map<Uuid, Address> unslid;
  for (const macho::CacheImage& image : header.images()) unslid.emplace(image.uuid, image.address);
  std::optional<uint64_t> slide;
  for (const Image& image : images) {
    const auto found = unslid.find(image.listed().uuid);
    if (found == unslid.end()) continue;
    if (slide && *slide != image.address() - found->second) return std::nullopt;
    slide = image.address() - found->second;
  }
  return slide;
}

}  // namespace

std::unique_ptr<SharedCache> SharedCache::locate(const Clues& clues) {
  if (clues.dyld && clues.dyld->cacheBase) {
    return std::make_unique<SharedCache>(clues, clues.dyld->cacheBase, clues.dyld->cacheUuid);
  }
  const Image* libobjc = clues.images.named("libobjc.A.dylib");
  if (libobjc != nullptr && libobjc->header() != nullptr) {
    for (const uint64_t unslid : kUnslidBases) {
      const bool isNear = libobjc->header()->base() - Address(unslid) < (uint64_t{1} << 32);
      const Address base = Address(unslid) + libobjc->slide();
      const auto header = isNear ? headerAt(clues.memory, base) : std::nullopt;
      if (header) return std::make_unique<SharedCache>(clues, base, header->uuid());
    }
    return nullptr;
  }

  // With no word from dyld, the images' own UUIDs and addresses have to vouch for a file.
  const Uuid known = clues.dyld ? clues.dyld->cacheUuid : Uuid{};
  const auto file = known ? clues.files.cache(known) : clues.files.cacheWhere([&](const macho::CacheHeader& header) {
    return slideThatFits(header, clues.images).has_value();
  });
  if (!file) return nullptr;
  const uint64_t slide = known ? clues.dyld->cacheSlide : slideThatFits(file->header, clues.images).value_or(0);
  return std::make_unique<SharedCache>(clues, file->header.base() + slide, file->header.uuid());
}

SharedCache::SharedCache(const Clues& clues, Address base, Uuid uuid)
    : memory_(clues.memory),
      files_(clues.files),
      wordSize_(clues.wordSize),
      isRemote_(clues.isRemote),
      base_(base),
      uuid_(uuid) {
  // Where dyld has named the cache, its file spares a device the trip for the header.
  if (!isRemote_ || !files_.cache(uuid, {})) header_ = headerAt(memory_, base);
  if (header_) uuid_ = header_->uuid();
  parts_.emplace_back().identity.uuid = uuid_;
  if (!header_) {
    if (const auto& file = mainPart().file) header_ = file->header;
  }
  if (!header_) {
    range_ = clues.images.spanFrom(base);
    return;
  }
  slide_ = base - header_->base();
  range_ = {header_->region().start + slide_, header_->region().size};
  symbols_.identity = {header_->symbolsUuid(), 0, ".symbols"};
}

// Reading the table from the process comes back here, and then finds the main file alone.
std::vector<SharedCache::Part>& SharedCache::parts() const {
  if (!header_ || std::exchange(hasListedParts_, true)) return parts_;
  const std::optional<CacheFile>& main = mainPart().file;
  std::vector<macho::SubCache> subCaches = (main ? main->header : *header_).subCaches();
  const macho::FileRange table = header_->subCacheTable();
  // Only a sub-cache that was supplied without its main file could repay a trip to a device.
  if (subCaches.empty() && !isRemote_ && table.size <= kLargestSubCacheTable)
    subCaches = header_->subCachesIn(memory_.bytes(base_ + table.offset, table.size, "").valueOr({}));
  for (macho::SubCache& subCache : subCaches) parts_.emplace_back().identity = std::move(subCache);
  return parts_;
}

SharedCache::Part& SharedCache::open(Part& part) const {
  if (part.searched) return part;
  part.searched = true;
  const std::optional<CacheFile>& main = parts_.front().file;
  part.file = files_.cache(part.identity.uuid, main ? main->file.path().string() + part.identity.suffix : "");
  if (part.file) part.mappings = part.file->header.mappings();
  return part;
}

SharedCache::Part& SharedCache::partAt(Address address) const {
  Part* found = &parts().front();
  for (Part& part : parts()) {
    if (part.identity.vmOffset <= address - range_.start) found = &part;
  }
  return open(*found);
}

Chunk SharedCache::chunkAt(Address address, FilePages pages) const {
  const Part& part = partAt(address);
  for (const macho::CacheMapping& mapping : part.mappings) {
    if (!mapping.range.contains(address - slide_) || (mapping.writable && pages == FilePages::ReadOnly)) continue;
    if (mapping.startsWritable && pages == FilePages::Protected) continue;
    if (mapping.slideInfo.size != 0) return slidPage(*part.file, mapping, address);
    return {mapping.range.start + slide_, clamp(part.file->file.bytes(), mapping.fileOffset, mapping.range.size)};
  }
  return {};
}

Chunk SharedCache::slidPage(const CacheFile& file, const macho::CacheMapping& mapping, Address address) const {
  const Bytes bytes = file.file.bytes();
  const auto info = macho::SlideInfo::parse(clamp(bytes, mapping.slideInfo.offset, mapping.slideInfo.size), wordSize_);
  if (!info) return {};
  const Address mappingStart = mapping.range.start + slide_;
  const uint64_t index = (address - mappingStart) / info->pageSize();
  const Address start = mappingStart + (index * info->pageSize());
  const auto [entry, isNew] = slidPages_.try_emplace(start);
  std::vector<uint8_t>& page = entry->second;
  if (isNew) {
    const Bytes raw =
        clamp(clamp(bytes, mapping.fileOffset, mapping.range.size), start - mappingStart, info->pageSize());
    page.assign(raw.begin(), raw.end());
    if (!info->apply(page, index, slide_)) page.clear();
  }
  return {start, page};
}

std::string SharedCache::describe(const macho::SubCache& identity) {
  const std::string uuid = identity.uuid.text();
  if (identity.suffix.empty()) return fmt::format("the dyld shared cache (UUID {})", uuid);
  return fmt::format("the dyld shared cache's {} file (UUID {})", identity.suffix, uuid);
}

std::optional<std::string> SharedCache::missingFile(Address address) const {
  const Part& part = partAt(address);
  return part.file ? std::nullopt : std::optional(describe(part.identity));
}

std::vector<std::string> SharedCache::missingFiles() const {
  std::vector<std::string> missing;
  for (Part& part : parts()) {
    if (!open(part).file) missing.push_back(describe(part.identity));
  }
  return missing;
}

// Before sub-caches they lay, unmapped, at the end of the one file.
const CacheFile* SharedCache::symbolsFile() const {
  if (!header_ || (!symbols_.identity.uuid && header_->localSymbols().size == 0)) return nullptr;
  const Part& part = symbols_.identity.uuid ? open(symbols_) : mainPart();
  return part.file ? &*part.file : nullptr;
}

std::optional<std::string> SharedCache::missingSymbolsFile() const {
  if (!header_ || symbolsFile() != nullptr) return std::nullopt;
  if (symbols_.identity.uuid) return describe(symbols_.identity);
  return header_->localSymbols().size != 0 ? std::optional(describe(parts_.front().identity)) : std::nullopt;
}

std::optional<macho::SymbolTable> SharedCache::localSymbols(const Image& image) const {
  const CacheFile* file = symbolsFile();
  if (file == nullptr) return std::nullopt;
  return macho::localSymbols(file->file.bytes(), file->header, image.address() - base_, wordSize_);
}

}  // namespace objc_isa
