// A Mach-O core from LLDB, the kernel or gcore. A truncated one opens, with a warning.
#include <algorithm>
#include <unordered_map>

#include "decoder/macho/thread_state.h"
#include "runtime-model/process/memory/mapped_file.h"
#include "runtime-model/process/sources/formats.h"

namespace objc_isa {
namespace {

// A fault can map megabytes around one word, so the few scattered pages that one question needs are
// copied instead. A command that goes on to read more is better off with the mapping.
constexpr uint64_t kBlockSize = 4096;
constexpr size_t kBlocksCopied = 1024;
// A damaged size could otherwise give a walk terabytes to read.
constexpr uint64_t kMostZeroFill = uint64_t{1} << 30;

Address startOf(const macho::Segment& segment) { return segment.range.start; }

class CoreFile final : public Source {
public:
  CoreFile(MappedFile file, macho::Header header) : file_(std::move(file)), header_(std::move(header)) {
    std::erase_if(header_.segments, [](const macho::Segment& segment) { return segment.range.size == 0; });
    if (!std::ranges::is_sorted(header_.segments, {}, startOf)) std::ranges::sort(header_.segments, {}, startOf);

    macho::CoreNotes notes = macho::parseCoreNotes(file_.bytes(), header_);
    info_.cpu = header_.cpu;
    info_.addressableBits = notes.addressableBits;
    info_.dyld = notes.dyld;
    info_.threadCount = header_.threads.size();
    if (notes.images) info_.images = std::move(*notes.images);
    if (notes.capture && !header_.damaged) {
      adopt(std::move(*notes.capture));
    } else if (notes.images || header_.damaged) {
      classify();
    } else {
      info_.description = "a full core from the kernel or gcore";
    }
    warnIfTruncated();
  }

  const SourceInfo& info() const override { return info_; }

  Chunk chunkAt(Address address, uint64_t wanted) const override {
    const Chunk mapped = mappedChunkAt(address);
    if (!mapped.contains(address)) return zeroFillAt(address);
    if (wanted > kBlockSize) return mapped;
    const Address start = std::max(mapped.start, address.alignedDown(kBlockSize));
    const Bytes part = clamp(mapped.bytes, start - mapped.start, kBlockSize);
    if (blocks_.size() >= kBlocksCopied) return mapped;
    const auto [entry, isNew] = blocks_.try_emplace(start, part.size());
    if (isNew && !file_.copy(part, entry->second)) entry->second.clear();
    return {start, entry->second};
  }

  bool copy(Address address, std::span<uint8_t> into) const override {
    const Chunk chunk = mappedChunkAt(address);
    const auto bytes = slice(chunk.bytes, address - chunk.start, into.size());
    return bytes && file_.copy(*bytes, into);
  }

  bool isLost(Address address) const override {
    const auto after = std::ranges::upper_bound(mapped_, address, {}, &Range::start);
    return segmentAt(address) != nullptr || (after != mapped_.begin() && (after - 1)->contains(address));
  }

  std::vector<Region> regions() const override {
    std::vector<Region> regions;
    for (const macho::Segment& segment : header_.segments) {
      const Range saved{segment.range.start, mappedChunkAt(segment.range.start).bytes.size()};
      if (saved.size != 0) regions.push_back({saved, segment.writable, segment.executable});
    }
    return regions;
  }

  std::optional<uint64_t> registerValue(size_t thread, std::string_view name) const override {
    if (thread >= header_.threads.size() || !header_.cpu) return std::nullopt;
    return macho::threadRegister(header_.threads[thread], *header_.cpu, name);
  }

private:
  Chunk mappedChunkAt(Address address) const {
    const macho::Segment* segment = segmentAt(address);
    if (segment == nullptr) return {};
    return {segment->range.start,
            clamp(file_.bytes(), segment->file.offset, std::min(segment->file.size, segment->range.size))};
  }

  // A writer may leave a segment's last pages out of the file if they are all zeros.
  Chunk zeroFillAt(Address address) const {
    static constexpr std::array<uint8_t, 16384> kZeros{};
    const macho::Segment* segment = segmentAt(address);
    if (segment == nullptr || address - segment->range.start < segment->file.size) return {};
    if (address - segment->range.start - segment->file.size >= kMostZeroFill) return {};
    return {address, clamp(kZeros, 0, segment->range.end() - address)};
  }

  std::vector<macho::Segment>::const_iterator segmentAfter(Address address) const {
    return std::ranges::upper_bound(header_.segments, address, {}, startOf);
  }

  const macho::Segment* segmentAt(Address address) const {
    const auto after = segmentAfter(address);
    return after != header_.segments.begin() && (after - 1)->range.contains(address) ? &*(after - 1) : nullptr;
  }

  bool holdsDataOf(const macho::ListedImage& image) const {
    const auto after = segmentAfter(image.data);
    return image.data && (segmentAt(image.data) != nullptr ||
                          (after != header_.segments.end() && image.span.contains(after->range.start)));
  }

  void adopt(macho::CaptureNote capture) {
    info_.description = "a capture";
    info_.savedSymbols = std::move(capture.symbols);
    info_.lacksSomeHeap = !capture.hasWholeHeap;
    mapped_ = std::move(capture.mapped);
    if (mapped_.empty()) info_.coverage = Coverage::Fragments;
    if (capture.version > macho::kCaptureVersion)
      info_.warnings.emplace_back("the capture is from a newer objc-isa, and only its memory is read");
  }

  // No writer records its style, but only LLDB leaves pages out on purpose, and it lists the images.
  void classify() {
    const auto hasHeader = [&](const macho::ListedImage& image) { return segmentAt(image.address) != nullptr; };
    if (header_.damaged) {
      info_.coverage = Coverage::Fragments;
      info_.description = "a damaged core";
    } else if (!info_.images.empty() && std::ranges::all_of(info_.images, hasHeader)) {
      info_.description = "a full core";
    } else if (std::ranges::any_of(info_.images, [&](const auto& image) { return holdsDataOf(image); })) {
      info_.coverage = Coverage::ModifiedPages;
      info_.description = "a core of the modified pages";
    } else {
      info_.coverage = Coverage::Fragments;
      info_.description = "a core of the stacks alone";
    }
  }

  void warnIfTruncated() {
    uint64_t declared = header_.totalSize;
    for (const macho::Segment& segment : header_.segments) {
      if (segment.file.size != 0) declared = std::max(declared, segment.file.offset + segment.file.size);
    }
    if (declared > file_.bytes().size()) {
      info_.warnings.push_back(
          fmt::format("the core is truncated: it has {} of its {} bytes", file_.bytes().size(), declared));
    } else if (header_.damaged) {
      info_.warnings.emplace_back("the core's load commands are damaged, so some of its memory cannot be found");
    }
  }

  MappedFile file_;
  macho::Header header_;
  SourceInfo info_;
  std::vector<Range> mapped_;  // In a capture, what the process had.
  mutable std::unordered_map<Address, std::vector<uint8_t>> blocks_;
};

}  // namespace

bool isCore(Bytes start) { return macho::parsePrefix(start).value_or(macho::Prefix{}).kind == macho::FileKind::Core; }

OrError<std::unique_ptr<Source>> openCore(const std::filesystem::path& path, const FileOptions& /*options*/) {
  MappedFile file = TRY(MappedFile::open(path, MappedFile::Access::MappingAndCopy));
  auto header = macho::parseHeader(file.bytes());
  if (!header || header->kind != macho::FileKind::Core) {
    return Error::badInput("{} is not a Mach-O core", path.string());
  }
  if (header->totalSize > file.bytes().size()) {
    return Error::badInput("{} is truncated: it ends at byte {}, inside its load commands", path.string(),
                           file.bytes().size());
  }
  if (header->hasGcoreCommands) {
    return Error::badInput("{} is in gcore's compact form: expand it with `gcore conv` first", path.string());
  }
  if (!header->cpu) return Error::badInput("{} is a core for a CPU that has no Objective-C 2 runtime", path.string());
  return std::unique_ptr<Source>(std::make_unique<CoreFile>(std::move(file), std::move(*header)));
}

}  // namespace objc_isa
