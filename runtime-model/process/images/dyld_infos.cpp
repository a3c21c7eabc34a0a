#include "runtime-model/process/images/dyld_infos.h"

#include "decoder/macho/cache_header.h"

namespace objc_isa {
namespace {

constexpr const char* kInfos = "dyld_all_image_infos";
constexpr uint32_t kMaxImages = 1 << 16;
// How far from the start of dyld's data its infos are looked for. They lie in a page that it wrote to.
constexpr uint64_t kDataSearched = 1 << 20;

// The fields after `version` and `infoArrayCount`, in words from there; a pair of bools takes one.
enum Field : uint8_t {
  kInfoArray = 0,
  kDyldImageLoadAddress = 3,
  kOwnAddress = 12,
  kSharedCacheSlide = 18,
  kSharedCacheUuid = 19,
};

uint64_t offsetOf(Field field, unsigned wordSize) { return 8 + (uint64_t{field} * wordSize); }

std::optional<DyldInfos> parseInfos(const Memory& memory, Address address, unsigned wordSize) {
  const auto word = [&](uint64_t offset) {
    const auto bytes = memory.bytes(address + offset, wordSize, kInfos);
    return bytes ? loadWord(*bytes, 0, wordSize) : 0;
  };
  const uint32_t version = memory.read<uint32_t>(address, kInfos).valueOr(0);
  if (version < 13 || version > 100) return std::nullopt;

  DyldInfos infos;
  infos.wordSize = wordSize;
  infos.imageCount = memory.read<uint32_t>(address + 4, kInfos).valueOr(0);
  infos.imageArray = Address(word(offsetOf(kInfoArray, wordSize)));
  infos.dyld = Address(word(offsetOf(kDyldImageLoadAddress, wordSize)));
  infos.cacheSlide = word(offsetOf(kSharedCacheSlide, wordSize));
  const uint64_t uuid = offsetOf(kSharedCacheUuid, wordSize);
  infos.cacheUuid = memory.read<Uuid>(address + uuid, kInfos).valueOr({});
  if (version >= 15) infos.cacheBase = Address(word(uuid + sizeof(Uuid)));
  if (version >= 16 && wordSize == 8) {
    infos.platform = macho::decodePlatform(memory.read<uint32_t>(address + 320, kInfos).valueOr(0));
    infos.translated = version >= 17 && memory.read<uint32_t>(address + 324, kInfos).valueOr(0) != 0;
  }
  return infos;
}

// The structure holds its own address, which finds it among dyld's data.
std::optional<DyldInfos> findBySelfPointer(const Memory& memory, Address data, unsigned wordSize) {
  const uint64_t ownAddress = offsetOf(kOwnAddress, wordSize);
  const Address first = data.alignedDown(kSmallestPage);
  for (Address page = first; page - first < kDataSearched; page = page + kSmallestPage) {
    const Bytes bytes = clamp(memory.readSome(page), 0, kSmallestPage);
    for (size_t at = 0; at + wordSize <= bytes.size(); at += wordSize) {
      const Address start = page + at - ownAddress;
      if (loadWord(bytes, at, wordSize) != start.value()) continue;
      if (auto infos = parseInfos(memory, start, wordSize)) return infos;
    }
  }
  return std::nullopt;
}

// dyld hands over to its copy in the shared cache, so of several only one has the images.
std::optional<DyldInfos> activeInfosAt(const Memory& memory, Address header, unsigned wordSize) {
  const auto prefix = macho::parsePrefix(memory.readSome(header));
  if (!prefix || prefix->kind != macho::FileKind::Dylinker) return std::nullopt;
  macho::ListedImage listed;
  listed.address = header;
  auto infos = readDyldInfos(memory, Image(memory, listed), wordSize);
  return infos && infos->imageArray && infos->imageCount != 0 ? infos : std::nullopt;
}

// dyld starts a region of its own, or else the cache's header says where it is.
Address likelyDyld(const Memory& memory, Address region) {
  const auto cache = macho::CacheHeader::parse(memory.readSome(region));
  return cache && cache->dyld() ? region + (cache->dyld() - cache->base()) : region;
}

// dyld_image_info: the header, the path, a date.
std::vector<Record> imageEntries(const Memory& memory, const DyldInfos& infos) {
  std::vector<Record> entries;
  const uint64_t stride = uint64_t{3} * infos.wordSize;
  for (uint32_t index = 0; index < std::min(infos.imageCount, kMaxImages); ++index) {
    const auto bytes = memory.bytes(infos.imageArray + (index * stride), stride, kInfos);
    if (!bytes) break;
    entries.emplace_back(*bytes, infos.wordSize);
  }
  return entries;
}

}  // namespace

std::optional<DyldInfos> readDyldInfos(const Memory& memory, const Image& dyld, unsigned wordSize) {
  const Range section = dyld.section("__all_image_info").valueOr({});
  if (section.size != 0) return parseInfos(memory, section.start, wordSize);
  return dyld.listed().data ? findBySelfPointer(memory, dyld.listed().data, wordSize) : std::nullopt;
}

std::optional<DyldInfos> searchForDyldInfos(const Memory& memory, const Source& source, unsigned wordSize) {
  if (auto infos = activeInfosAt(memory, source.info().dyld, wordSize)) return infos;
  std::vector<Range> regions;
  for (const Region& region : source.regions()) {
    if (region.executable) regions.push_back(region.range);
  }
  for (const Range& region : regions) {
    if (auto infos = activeInfosAt(memory, likelyDyld(memory, region.start), wordSize)) return infos;
  }
  for (const Range& region : regions) {
    for (Address page = region.start; region.contains(page); page = page + kSmallestPage) {
      if (auto infos = activeInfosAt(memory, page, wordSize)) return infos;
    }
  }
  return std::nullopt;
}

std::vector<Address> readLoadOrder(const Memory& memory, const DyldInfos& infos) {
  std::vector<Address> headers;
  for (const Record& entry : imageEntries(memory, infos)) headers.emplace_back(entry.wordAt(0));
  return headers;
}

std::vector<macho::ListedImage> readImageArray(const Memory& memory, const DyldInfos& infos) {
  std::vector<macho::ListedImage> images;
  const auto add = [&](Address header, std::string_view path) {
    if (header) images.push_back({path, {}, header, {}, {}, {}});
  };
  for (const Record& entry : imageEntries(memory, infos)) {
    add(Address(entry.wordAt(0)), memory.string(Address(entry.wordAt(1)), kInfos).valueOr(""));
  }
  const auto isDyld = [&](const macho::ListedImage& image) { return image.address == infos.dyld; };
  if (std::ranges::none_of(images, isDyld)) add(infos.dyld, "/usr/lib/dyld");
  return images;
}

}  // namespace objc_isa
