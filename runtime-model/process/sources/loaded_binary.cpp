#include "runtime-model/process/sources/loaded_binary.h"

#include <algorithm>

#include "decoder/macho/fixup_opcodes.h"

namespace objc_isa {
namespace {

constexpr std::array<uint8_t, kSmallestPage> kZeroes{};
// Keeps a damaged size from pushing the next image out of the address space.
constexpr uint64_t kLargestExtent = uint64_t{1} << 31;

std::optional<Bytes> partOf(const BinaryFile& file, macho::FileRange range) {
  return slice(file.slice, range.offset, range.size);
}

}  // namespace

LoadedBinary::LoadedBinary(const BinaryFile& file, Address address, macho::Binder bind)
    : file_(file),
      placement_{file.header.base(), address},
      bind_(std::move(bind)),
      chains_(partOf(file, file.header.chainedFixups).value_or(Bytes()), placement_),
      isFixedUp_(file.header.segments.size()) {}

uint64_t LoadedBinary::extentOf(const macho::Header& header) {
  uint64_t extent = 0;
  for (const macho::Segment& segment : header.segments) {
    if (segment.range.start >= header.base()) extent = std::max(extent, segment.range.end() - header.base());
  }
  return std::min(extent, kLargestExtent);
}

std::optional<size_t> LoadedBinary::segmentAt(Address address) const {
  const Address linked = placement_.linked + (address - placement_.loaded);
  for (size_t index = 0; index < file_.header.segments.size() && address; ++index) {
    const macho::Segment& segment = file_.header.segments[index];
    if (segment.range.contains(linked) && segment.range.start >= placement_.linked && segment.name != "__PAGEZERO")
      return index;
  }
  return std::nullopt;
}

std::span<uint8_t> LoadedBinary::bytesOf(size_t segment) const {
  const macho::Segment& found = file_.header.segments[segment];
  return file_.file.scratch(clamp(file_.slice, found.file.offset, std::min(found.file.size, found.range.size)));
}

// Where the fixups are lost, no word of the data can be trusted.
bool LoadedBinary::applyOpcodes() {
  const auto rebases = partOf(file_, file_.header.rebaseOpcodes);
  const auto binds = partOf(file_, file_.header.bindOpcodes);
  if (!rebases || !binds || !partOf(file_, file_.header.chainedFixups)) return false;
  macho::OpcodeImage image{{}, file_.header.wordSize, placement_};
  for (size_t index = 0; index < isFixedUp_.size(); ++index) image.segments.push_back(bytesOf(index));
  return macho::applyRebases(*rebases, image) && macho::applyBinds(*binds, image, bind_);
}

Chunk LoadedBinary::chunkAt(Address address, uint64_t wanted) {
  const auto index = segmentAt(address);
  if (!index) return {};
  const macho::Segment& segment = file_.header.segments[*index];
  const Address start = placement_.loaded + (segment.range.start - placement_.linked);
  const uint64_t offset = address - start;
  if (offset >= segment.file.size) return {address, clamp(kZeroes, 0, segment.range.size - offset)};
  // Nil stays unreadable in a library that is linked at 0.
  if (!start) return {start + 1, clamp(bytesOf(*index), 1)};
  if (!segment.writable) return {start, bytesOf(*index)};

  if (!areOpcodesSound_) {
    areOpcodesSound_ = false;  // Binding reads memory, and may come back here.
    areOpcodesSound_ = applyOpcodes();
  }
  if (areOpcodesSound_ == false) return {};
  return chains_.pageSize(*index) == 0 ? Chunk{start, bytesOf(*index)} : chainedChunk(*index, start, offset, wanted);
}

Chunk LoadedBinary::chainedChunk(size_t segment, Address start, uint64_t offset, uint64_t wanted) {
  const std::span<uint8_t> bytes = bytesOf(segment);
  const uint64_t size = chains_.pageSize(segment);
  std::vector<bool>& pages = isFixedUp_[segment];
  if (size == 0 || !chains_.isSupported(segment)) return {};
  if (pages.empty()) pages.resize((bytes.size() + size - 1) / size);
  const uint64_t first = offset / size;
  uint64_t end = first;
  for (; end < pages.size() && end * size < std::min<uint64_t>(offset + wanted, bytes.size()); ++end) {
    if (pages[end]) continue;
    pages[end] = true;
    // Past a break in a chain, each pointer still has its link bits and leads nowhere, which its reader reports.
    chains_.apply(segment, end, file_.file.scratch(clamp(bytes, end * size, size)), bind_);
  }
  return {start + (first * size), clamp(bytes, first * size, (end - first) * size)};
}

}  // namespace objc_isa
