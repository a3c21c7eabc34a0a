#include "runtime-model/process/images/image_files.h"

#include <algorithm>

#include "decoder/macho/fixup_opcodes.h"

namespace objc_isa {
namespace {

constexpr std::array<uint8_t, kSmallestPage> kZeroFill{};

// The pages that an image's rebase and bind opcodes write to, as linked. Absent if those cannot be run.
std::optional<std::unordered_set<Address>> pagesOfOpcodes(const BinaryFile& file) {
  const macho::Header& header = file.header;
  const auto bytesOf = [&](macho::FileRange range) { return clamp(file.slice, range.offset, range.size); };
  std::vector<std::vector<uint8_t>> copies;
  for (const macho::Segment& segment : header.segments) {
    const Bytes bytes = segment.writable ? bytesOf(segment.file) : Bytes();
    copies.emplace_back(bytes.begin(), bytes.end());
  }
  // Any slide and any import will do, so long as each changes its word.
  const macho::OpcodeImage image{
      {copies.begin(), copies.end()}, header.wordSize, {header.base(), header.base() + kSmallestPage}};
  const auto anywhere = [](const macho::Import& /*import*/, uint64_t /*offset*/) { return Address(UINT32_MAX); };
  if (!macho::applyRebases(bytesOf(header.rebaseOpcodes), image) ||
      !macho::applyBinds(bytesOf(header.bindOpcodes), image, anywhere))
    return std::nullopt;
  std::unordered_set<Address> pages;
  for (size_t index = 0; index < copies.size(); ++index) {
    const macho::Segment& segment = header.segments[index];
    for (uint64_t at = 0; at < copies[index].size(); at += kSmallestPage) {
      if (!std::ranges::equal(clamp(copies[index], at, kSmallestPage), clamp(bytesOf(segment.file), at, kSmallestPage)))
        pages.insert(segment.range.start + at);
    }
  }
  return pages;
}

// The runtime has replaced each with the one true SEL, which no file knows.
void addSelectorReferences(const macho::Header& header, Range linked, std::vector<uint32_t>& offsets) {
  const macho::Section* references = header.section("__objc_selrefs");
  for (uint32_t at = 0; references != nullptr && at < linked.size; at += header.wordSize) {
    if (references->range.contains(linked.start + at)) offsets.push_back(at);
  }
}

}  // namespace

const BinaryFile* ImageFiles::fileOf(const Image& image) const {
  const auto [entry, isNew] = opened_.try_emplace(&image);
  std::optional<BinaryFile>& file = entry->second;
  // uuid() may read the header and so come back here, where it now finds no file.
  if (isNew) file = files_.binary(image.uuid(), image.likelyFile(), FileFinder::Use::Memory);
  return file ? &*file : nullptr;
}

Chunk ImageFiles::chunkAt(const Image& image, Address address, FilePages pages) const {
  const BinaryFile* file = fileOf(image);
  if (file == nullptr) return {};
  const uint64_t slide = image.address() - file->header.base();
  for (size_t index = 0; index < file->header.segments.size(); ++index) {
    const macho::Segment& segment = file->header.segments[index];
    if (!segment.range.contains(address - slide) || segment.name == "__PAGEZERO") continue;
    if (!segment.writable)
      return {segment.range.start + slide, clamp(file->slice, segment.file.offset, segment.file.size)};
    if (pages == FilePages::All) return writableChunk(image, *file, index, address);
  }
  return {};
}

bool ImageFiles::isFixedUpByOpcodes(const Image& image, const BinaryFile& file, Address address) const {
  if (!file.header.hasDyldInfo) return false;
  const auto [entry, isNew] = opcodePages_.try_emplace(&image);
  auto& pages = entry->second;
  if (isNew) pages = pagesOfOpcodes(file);
  return !pages || pages->contains((file.header.base() + (address - image.address())).alignedDown(kSmallestPage));
}

// The kernel applies chained fixups as it reads a page in, which leaves it clean. dyld writes to each page that
// opcodes touch, so a core that lacks one has missed it.
Chunk ImageFiles::writableChunk(const Image& image, const BinaryFile& file, size_t segment, Address address) const {
  const macho::Header& header = file.header;
  const macho::FileRange range = header.segments[segment].file;
  const Address segmentStart = image.address() + (header.segments[segment].range.start - header.base());
  if (address - segmentStart >= range.size) return {address.alignedDown(kSmallestPage), kZeroFill};
  if (isFixedUpByOpcodes(image, file, address)) return {};

  const Bytes bytes = clamp(file.slice, range.offset, range.size);
  const auto payload = slice(file.slice, header.chainedFixups.offset, header.chainedFixups.size);
  if (!payload) return {};
  const macho::ChainedFixups chains(*payload, {header.base(), image.address()});
  const uint64_t pageSize = chains.pageSize(segment);
  if (pageSize == 0) return {segmentStart, bytes};

  const uint64_t index = (address - segmentStart) / pageSize;
  const Address start = segmentStart + (index * pageSize);
  const auto [entry, isNew] = pages_.try_emplace(start);
  Page& page = entry->second;
  const Bytes raw = clamp(bytes, index * pageSize, pageSize);
  if (isNew) {
    page.bytes.assign(raw.begin(), raw.end());
    const auto bind = [&](const macho::Import& import, uint64_t offset) {
      const auto bound = images_.bind(image, header, import);
      if (!bound) page.unbound.push_back(static_cast<uint32_t>(offset));
      return bound.value_or(Address());
    };
    addSelectorReferences(header, {header.base() + (start - image.address()), raw.size()}, page.unbound);
    if (!chains.apply(segment, index, page.bytes, bind)) page = {};
    std::ranges::sort(page.unbound);
  }

  // Lend only the run between two unbound words.
  const auto next = std::ranges::upper_bound(page.unbound, address - start);
  const uint64_t from = next == page.unbound.begin() ? 0 : *(next - 1) + header.wordSize;
  const uint64_t to = next == page.unbound.end() ? page.bytes.size() : *next;
  return {start + from, clamp(clamp(page.bytes, 0, to), from)};
}

}  // namespace objc_isa
