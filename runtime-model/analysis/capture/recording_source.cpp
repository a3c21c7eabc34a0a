#include "runtime-model/analysis/capture/recording_source.h"

#include <algorithm>

#include "decoder/support/bit_field.h"

namespace objc_isa {

RecordingSource::RecordingSource(const Process& original, std::optional<macho::SymbolTable> symbols)
    : original_(original), regions_(original.source().regions()) {
  const SourceInfo& source = original.source().info();
  info_.cpu = source.cpu;
  info_.addressableBits = source.addressableBits;
  info_.threadCount = source.threadCount;
  info_.selectedThread = source.selectedThread;
  info_.savedSymbols = std::move(symbols);
  for (const Image& image : original.images())
    info_.images.push_back({image.path(), image.uuid(), image.address(), {}, {}, {}});
}

std::vector<Region> RecordingSource::regions() const {
  std::vector<Region> regions = regions_;
  std::erase_if(regions, [](const Region& region) { return region.writable; });
  return regions;
}

const Region* RecordingSource::regionFrom(Address address) const {
  const auto found =
      std::ranges::upper_bound(regions_, address, {}, [](const Region& region) { return region.range.end(); });
  return found != regions_.end() ? &*found : nullptr;
}

const Region* RecordingSource::regionAt(Address address) const {
  const Region* region = regionFrom(address);
  return region != nullptr && region->range.contains(address) ? region : nullptr;
}

RecordingSource::Page& RecordingSource::pageAt(Address start) const {
  const auto [entry, isNew] = pages_.try_emplace(start);
  if (isNew) {
    const Region* region = regionFrom(start);
    const bool isWritable = region != nullptr && region->writable && region->range.start < start + kSmallestPage;
    entry->second.isConstant = !isWritable && original_.absenceAt(start) == Absence::InImage;
  }
  return entry->second;
}

Chunk RecordingSource::chunkAt(Address address, uint64_t wanted) const {
  const Bytes bytes = original_.readSome(address, wanted);
  if (bytes.empty()) {
    if (regionAt(address) != nullptr) unreadablePages_.insert(address.alignedDown(kSmallestPage));
    return {};
  }
  if (wanted == 0) return {address, bytes};
  const uint64_t needed = std::min<uint64_t>(wanted, bytes.size());
  uint64_t size = 0;
  while (size < needed) {
    const Address start = (address + size).alignedDown(kSmallestPage);
    Page& page = pageAt(start);
    const uint64_t from = (address + size) - start;
    const uint64_t to =
        page.isConstant ? kSmallestPage : std::min(kSmallestPage, alignUp(from + needed - size, kMallocQuantum));
    if (page.isConstant) page.quanta.set();
    for (uint64_t quantum = from / kMallocQuantum; !page.isConstant && quantum < to / kMallocQuantum; ++quantum)
      page.quanta.set(quantum);
    size += to - from;
  }
  return {address, clamp(bytes, 0, size)};
}

// An image can end within a page, and a page from a file lacks each import that could not be bound.
void RecordingSource::addReadable(Range range, std::vector<Range>& ranges) const {
  for (Address at = range.start; range.contains(at);) {
    const uint64_t size = clamp(original_.readSome(at), 0, range.end() - at).size();
    if (size != 0) ranges.push_back({at, size});
    at = size != 0 ? at + size : at.alignedDown(4) + 4;
  }
}

std::vector<Range> RecordingSource::lent() const {
  std::vector<Range> ranges;
  for (const auto& [start, page] : pages_) {
    for (size_t end = 0; end < page.quanta.size(); ++end) {
      const size_t first = end;
      while (end < page.quanta.size() && page.quanta[end]) ++end;
      addReadable({start + (first * kMallocQuantum), (end - first) * kMallocQuantum}, ranges);
    }
  }
  return ranges;
}

}  // namespace objc_isa
