#include "runtime-model/process/process.h"

#include "runtime-model/process/sources/formats.h"

namespace objc_isa {
namespace {

std::string describe(const Image& image) {
  return fmt::format("{} (UUID {})", image.name(), image.uuid() ? image.uuid().text() : "unknown");
}

}  // namespace

// Files are brought in last: until the shared cache is placed, nothing says which file an address is from.
Process::Process(std::unique_ptr<Source> source, SearchPaths paths, ProgressListener listener)
    : source_(std::move(source)),
      hasRun_(source_->info().hasRun),
      isRemote_(source_->info().isRemote),
      mayLackWrites_(source_->info().coverage == Coverage::ModifiedPages),
      listener_(std::move(listener)),
      files_(std::move(paths)),
      images_(*this, source_->info().images) {
  for (size_t index = 0; index < source_->info().threadCount; ++index)
    threads_.push_back({index, std::bind_front(&Source::registerValue, source_.get(), index)});
  const unsigned wordSize = Variant{source_->info().cpu.value_or(Cpu::Arm64)}.wordSize();
  if (!hasRun_) {
    if (const Address base = source_->info().sharedCache) {
      sharedCache_ =
          std::make_unique<SharedCache>(SharedCache::Clues{*this, images_, dyld_, files_, wordSize}, base, Uuid{});
      cacheRange_ = sharedCache_->range();
    }
    return;
  }
  if (const Image* dyld = images_.named("dyld")) dyld_ = readDyldInfos(*this, *dyld, wordSize);
  if (images_.size() == 0) {
    dyld_ = searchForDyldInfos(*this, *source_, wordSize);
    if (dyld_) images_ = ImageList(*this, readImageArray(*this, *dyld_));
  }
  sharedCache_ = SharedCache::locate({*this, images_, dyld_, files_, wordSize, isRemote_});
  if (sharedCache_) cacheRange_ = sharedCache_->range();
  imageFiles_.emplace(images_, files_);
}

OrError<std::unique_ptr<Process>> Process::open(const std::filesystem::path& path, const FileOptions& options,
                                                ProgressListener listener) {
  return open(TRY(openSource(path, options)), options, std::move(listener),
              path.has_parent_path() ? path.parent_path() : ".");
}

std::unique_ptr<Process> Process::open(std::unique_ptr<Source> source, const FileOptions& options,
                                       ProgressListener listener, std::filesystem::path beside) {
  SearchPaths paths =
      options.sharedSearch != nullptr ? *options.sharedSearch : SearchPaths::of(options.images, std::move(beside));
  return std::make_unique<Process>(std::move(source), std::move(paths), std::move(listener));
}

Chunk Process::chunkAt(Address address, uint64_t wanted) const {
  const SourceInfo& info = source_->info();
  if (const Chunk local = isRemote_ ? chunkFromFiles(address, FilePages::ReadOnly) : Chunk{}; local.contains(address))
    return local;
  if (const Chunk own = source_->chunkAt(address, wanted); own.contains(address)) return own;

  if (info.coverage == Coverage::Everything && !isLost(address)) return {};
  const Chunk chunk = chunkFromFiles(address, isAssumedUnwritten(address) ? FilePages::All : FilePages::ReadOnly);
  // A file's chunk may run on over pages that the source does have.
  const Address page = address.alignedDown(kSmallestPage);
  const Address start = std::max(chunk.start, page);
  return {start, clamp(chunk.bytes, start - chunk.start, kSmallestPage - (start - page))};
}

Chunk Process::chunkFromFiles(Address address, FilePages pages) const {
  if (!imageFiles_) return {};
  if (inSharedCache(address)) return sharedCache_->chunkAt(address, pages);
  const Image* image = images_.before(address);
  return image != nullptr && !inSharedCache(image->address()) ? imageFiles_->chunkAt(*image, address, pages) : Chunk{};
}

Address Process::pageOf(Address address) const {
  return address.alignedDown(source_->info().cpu == Cpu::X86_64 ? kSmallestPage : 4 * kSmallestPage);
}

bool Process::isLost(Address address) const {
  return source_->isLost(address) || (!missedPages_.empty() && missedPages_.contains(pageOf(address)));
}

void Process::noteWritten(Address address) const {
  if (!isAssumedUnwritten(address)) return;
  missedPages_.insert(pageOf(address));
  forgetChunks();
}

std::vector<std::string> Process::caveats() const {
  std::vector<std::string> caveats = source_->caveats();
  if (!missedPages_.empty())
    caveats.push_back(
        fmt::format("the core lacks memory that the process wrote to, first at {}; a full core would have it",
                    *missedPages_.begin()));
  // Another system's libraries would give hundreds.
  if (const auto& mismatches = files_.mismatches(); !mismatches.empty()) {
    caveats.push_back(mismatches.begin()->second);
    if (mismatches.size() > 1) caveats.back() += fmt::format(" ({} files differ in all)", mismatches.size());
  }
  return caveats;
}

bool Process::isDistant(Address address) const {
  return isRemote_ && !chunkFromFiles(address, FilePages::ReadOnly).contains(address);
}

const Image* Process::imagePlacedAt(Address address) const {
  const KnownPlace* place = source_->placeOf(address);
  return place != nullptr ? images_.at(place->image) : nullptr;
}

const Image* Process::imageContaining(Address address) const {
  const Image* placed = imagePlacedAt(address);
  return placed != nullptr ? placed : images_.containing(address, cacheRange_);
}

Result<uint32_t> Process::peek32(Address address, const char* subject) const {
  std::array<uint8_t, 4> copy{};
  return source_->copy(address, copy) ? load<uint32_t>(copy) : read<uint32_t>(address, subject);
}

// Without its header, an image is known only by where the core's list says its segments start.
const Image* Process::imageSpanning(Address address) const {
  if (const Image* image = imageContaining(address)) return image;
  const Image* nearest = images_.before(address);
  if (nearest == nullptr) return nullptr;
  if (const macho::Header* header = nearest->header()) {
    const macho::Segment* linkedit = header->segment("__LINKEDIT");
    return linkedit != nullptr && linkedit->range.contains(address - nearest->slide()) ? nearest : nullptr;
  }
  const bool mayHold = address == nearest->address() || nearest->listed().span.contains(address);
  return mayHold ? nearest : nullptr;
}

Absence Process::absenceAt(Address address) const {
  const Coverage coverage = source_->info().coverage;
  // A shared cache has holes, which a full core shows for what they are.
  const bool isInCacheFiles = inSharedCache(address) && (coverage != Coverage::Everything || isLost(address));
  if (isInCacheFiles || imageSpanning(address) != nullptr) return Absence::InImage;
  if (isLost(address)) return Absence::Unsaved;
  if (address.value() < kSmallestPage || (address.value() >> 47) != 0) return Absence::Unmapped;
  switch (coverage) {
  case Coverage::Everything: return Absence::Unmapped;
  case Coverage::ModifiedPages: return Absence::Untouched;
  case Coverage::Fragments: break;
  }
  return Absence::Unsaved;
}

bool Process::isDamage(const Fault& fault) const {
  if (fault.kind != Fault::Kind::Unreadable) return fault.kind == Fault::Kind::Corrupt;
  return absenceAt(fault.address) == Absence::Unmapped;
}

std::string Process::explain(const Fault& fault) const {
  if (const ExternalSymbol* external = externalAt(fault.address))
    return fmt::format("{} is in {}: supply that with --images", external->name, external->libraryName());
  if (fault.kind == Fault::Kind::Unsupported && !fault.address)
    return fmt::format("{} {}", fault.subject, fault.problem);
  if (fault.kind != Fault::Kind::Unreadable)
    return fmt::format("{} at {} {}", fault.subject, fault.address, fault.problem);
  return fmt::format("{} at {} {}", fault.subject, fault.address, explainAbsence(fault.address));
}

std::string Process::explainAbsence(Address address) const {
  const Absence absence = absenceAt(address);
  if (!hasRun_ && !inSharedCache(address))
    return absence == Absence::Unmapped ? "is outside the file" : "is in a part of the file that is cut off or damaged";
  if (absence == Absence::Unmapped) return "is in unmapped memory";
  if (absence == Absence::Untouched) return "is in no image, and in no page that the process wrote to";
  if (absence == Absence::Unsaved) return "is not in the target";

  const bool isCached = inSharedCache(address);
  const Image* image = isCached ? nullptr : imageSpanning(address);
  if (source_->info().coverage != Coverage::Everything && !missedPages_.contains(pageOf(address))) {
    auto file = isCached ? sharedCache_->missingFile(address) : std::nullopt;
    if (image != nullptr && imageFiles_ && imageFiles_->fileOf(*image) == nullptr) file = describe(*image);
    if (file) return fmt::format("is not in the target: supply {} with --images", *file);
  }
  return fmt::format("is not in the target: that part of {} is missing",
                     image != nullptr ? image->name() : "the shared cache");
}

std::vector<std::string> Process::missingFiles() const {
  if (source_->info().coverage == Coverage::Everything) return {};
  std::vector<std::string> missing = sharedCache_ ? sharedCache_->missingFiles() : std::vector<std::string>();
  for (const Image& image : images_) {
    if (!inSharedCache(image.address()) && image.header() == nullptr) missing.push_back(describe(image));
  }
  return missing;
}

}  // namespace objc_isa
