// A binary, a bundle or a shared cache, as it would lie in memory before any of its code had run.
// The first binary keeps the addresses that it was linked with, and the others follow it.
#include <deque>
#include <unordered_set>

#include "runtime-model/process/images/shared_cache.h"
#include "runtime-model/process/sources/formats.h"
#include "runtime-model/process/sources/load_plan.h"
#include "runtime-model/process/sources/loaded_binary.h"

namespace objc_isa {
namespace {

constexpr uint64_t kImageAlignment = uint64_t{1} << 20;
// Room for the fields that a reader may try in an external class.
constexpr uint64_t kExternalStride = 64;
constexpr std::string_view kClassPrefix = "_OBJC_CLASS_$_";
constexpr std::string_view kMetaclassPrefix = "_OBJC_METACLASS_$_";

// C and C++ have tens of thousands of flat and weak imports, and nothing here follows them into another image.
bool mayBeMetadata(std::string_view symbol) {
  constexpr std::array<std::string_view, 6> kPrefixes{"_OBJC_", "__OBJC_", "__objc_", "___CF", "_$s", "__T"};
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return symbol.starts_with(prefix); });
}

// It is a Memory too, since binding an import reads the other images.
class FileSource final : public Source, private Memory {
public:
  explicit FileSource(LoadPlan plan)
      : plan_(std::move(plan)),
        wordSize_(Variant{plan_.cpu.value_or(Cpu::Arm64)}.wordSize()),
        firstExternal_(wordSize_ == 8 ? 0xf00000000 : 0xe0000000),
        finder_({plan_.cache ? std::vector{plan_.cache->file.path()} : std::vector<std::filesystem::path>(), {}, {}}) {
    info_.description = plan_.description;
    info_.cpu = plan_.cpu;
    info_.hasRun = false;
    info_.warnings = plan_.warnings;
    for (const PlannedImage& image : plan_.images) place(image);
    images_ = ImageList(*this, info_.images);
    if (plan_.cache) openSharedCache(plan_.cache->header);
    findMissingLibraries();
  }

  const SourceInfo& info() const override { return info_; }

  Chunk chunkAt(Address address, uint64_t wanted) const override {
    if (cache_ && cache_->range().contains(address)) return cache_->chunkAt(address, FilePages::All);
    LoadedBinary* binary = binaryBefore(address);
    return binary != nullptr ? binary->chunkAt(address, wanted) : Chunk{};
  }

  bool isLost(Address address) const override {
    if (cache_ && cache_->range().contains(address)) return cache_->missingFile(address).has_value();
    const LoadedBinary* binary = binaryBefore(address);
    return externalAt(address) != nullptr || (binary != nullptr && binary->covers(address));
  }

  const ExternalSymbol* externalAt(Address address) const override {
    const uint64_t index = (address - firstExternal_) / kExternalStride;
    return index < externals_.size() ? &externals_[index] : nullptr;
  }

  Address externalClass(std::string_view name) const override {
    const auto found = externalAddresses_.find(std::string(kClassPrefix).append(name));
    return found == externalAddresses_.end() ? Address() : found->second;
  }

  // There is no heap or stack to search.
  std::vector<Region> regions() const override { return {}; }

private:
  void place(const PlannedImage& image) {
    const size_t index = info_.images.size();
    macho::ListedImage& listed = info_.images.emplace_back();
    listed.path = image.path;
    listed.isSupplied = image.isSupplied;
    listed.uuid = image.cached.uuid;
    listed.address = image.cached.address;
    if (!image.binary) return;
    const BinaryFile& file = *image.binary;
    listed.uuid = file.header.uuid;
    listed.address = binaries_.empty() ? file.header.base() : nextFree_;
    listed.header = file.slice;
    nextFree_ = (listed.address + LoadedBinary::extentOf(file.header) + kImageAlignment).alignedDown(kImageAlignment);
    binaries_.try_emplace(
        listed.address, file, listed.address, [this, index, &file](const macho::Import& import, uint64_t /*offset*/) {
          const auto [entry, isNew] = bound_.try_emplace(import.symbol.data());
          Address& address = entry->second;
          if (isNew) address = resolve(*(images_.begin() + static_cast<ptrdiff_t>(index)), file.header, import);
          return address;
        });
    const auto isCutOff = [&](const macho::Segment& segment) {
      return !slice(file.slice, segment.file.offset, segment.file.size);
    };
    if (std::ranges::any_of(file.header.segments, isCutOff))
      info_.warnings.push_back(fmt::format("{} is truncated", lastPart(image.path)));
    if (file.header.damaged)
      info_.warnings.push_back(fmt::format("the load commands of {} are damaged", lastPart(image.path)));
  }

  void openSharedCache(const macho::CacheHeader& header) {
    info_.sharedCache = header.base();
    cache_ = std::make_unique<SharedCache>(SharedCache::Clues{*this, images_, std::nullopt, finder_, wordSize_},
                                           header.base(), header.uuid());
    const std::vector<std::string> missing = cache_->missingFiles();
    if (!missing.empty())
      info_.warnings.push_back(fmt::format("{} should be beside the main file, and is not", missing.front()));
  }

  void findMissingLibraries() {
    std::unordered_set<std::string_view> seen;
    for (const Image& image : images_) seen.insert(image.name());
    for (const PlannedImage& image : plan_.images) {
      if (!image.binary) continue;
      for (const macho::Dylib& dylib : image.binary->header.dylibs) {
        if (seen.insert(lastPart(dylib.path)).second) info_.missingLibraries.push_back(dylib.path);
      }
    }
  }

  LoadedBinary* binaryBefore(Address address) const {
    const auto after = binaries_.upper_bound(address);
    return after == binaries_.begin() ? nullptr : &std::prev(after)->second;
  }

  Address resolve(const Image& image, const macho::Header& header, const macho::Import& import) {
    if (const auto address = images_.bind(image, header, import)) return *address;
    const bool hasLibrary = import.ordinal > 0 && std::cmp_less_equal(import.ordinal, header.dylibs.size());
    const std::string_view library = hasLibrary ? header.dylibs[static_cast<size_t>(import.ordinal) - 1].path : "";
    const bool isMetaclass = import.symbol.starts_with(kMetaclassPrefix);
    const bool isClass = import.symbol.starts_with(kClassPrefix);
    // A flat look-up takes the first image that has the symbol. A class may also have moved since the binary was
    // linked.
    const bool isFlatMetadata = !hasLibrary && mayBeMetadata(import.symbol);
    const bool mayHaveMoved = hasLibrary && (isClass || isMetaclass) && images_.named(lastPart(library)) != nullptr;
    if (isFlatMetadata || mayHaveMoved) {
      for (const Image& other : images_) {
        if (const auto address = other.exported(import.symbol)) return *address;
      }
    } else if (!hasLibrary) {
      if (const auto own = image.exported(import.symbol)) return *own;
    }
    const auto [entry, isNew] =
        externalAddresses_.try_emplace(import.symbol, firstExternal_ + (externals_.size() * kExternalStride));
    const size_t prefix = (isClass ? kClassPrefix.size() : 0) + (isMetaclass ? kMetaclassPrefix.size() : 0);
    if (isNew) externals_.push_back({import.symbol.substr(prefix), library, isMetaclass});
    return entry->second;
  }

  LoadPlan plan_;
  unsigned wordSize_;
  Address firstExternal_;
  FileFinder finder_;
  SourceInfo info_;
  ImageList images_;
  Address nextFree_;
  mutable std::map<Address, LoadedBinary> binaries_;
  std::unique_ptr<SharedCache> cache_;
  std::unordered_map<const char*, Address> bound_;  // By where the symbol's name lies in its file.
  std::unordered_map<std::string_view, Address> externalAddresses_;
  std::deque<ExternalSymbol> externals_;
};

}  // namespace

OrError<std::unique_ptr<Source>> openBinaryOrBundle(const std::filesystem::path& path, const FileOptions& options) {
  return std::unique_ptr<Source>(std::make_unique<FileSource>(TRY(planLoad(path, options))));
}

OrError<std::unique_ptr<Source>> openAlone(const BinaryFile& binary) {
  const MappedFile file = TRY(MappedFile::open(binary.file.path(), MappedFile::Access::Scratch));
  const Bytes slice = clamp(file.bytes(), binary.slice.data() - binary.file.bytes().data(), binary.slice.size());
  auto header = macho::parseHeader(slice);
  if (!header || header->uuid != binary.header.uuid) return Error::badInput("{} has changed", file.path().string());
  LoadPlan plan;
  plan.cpu = header->cpu;
  plan.images.push_back({file.path().string(), BinaryFile{file, slice, std::move(*header)}, {}, false});
  return std::unique_ptr<Source>(std::make_unique<FileSource>(std::move(plan)));
}

OrError<std::unique_ptr<Source>> openSharedCacheFile(const std::filesystem::path& path, const FileOptions& options) {
  const auto cache = openCache(path);
  if (!cache) return Error::badInput("{} is not a shared cache", path.string());
  return std::unique_ptr<Source>(std::make_unique<FileSource>(TRY(planCache(*cache, options.arch))));
}

}  // namespace objc_isa
