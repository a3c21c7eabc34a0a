#include "runtime-model/objects/memory_map.h"

#include <algorithm>
#include <map>

#include "decoder/support/ranges.h"

namespace objc_isa {
namespace {

// A function that calls nothing may keep its locals this far below the stack pointer.
constexpr uint64_t kRedZone = 128;

// How much of the start of `range` is an image's. A core's writer may have joined it to what follows.
uint64_t imagePart(const Process& process, Range range) {
  if (process.inSharedCache(range.start))
    return std::min(range.size, process.sharedCache()->range().end() - range.start);
  const Image* image = process.imageContaining(range.start);
  if (image == nullptr || image->header() == nullptr)
    return process.absenceAt(range.start) == Absence::InImage ? range.size : 0;
  for (const macho::Segment& segment : image->header()->segments) {
    const Range loaded{segment.range.start + image->slide(), segment.range.size};
    if (loaded.contains(range.start)) return std::min(range.size, loaded.end() - range.start);
  }
  return 0;
}

}  // namespace

MemoryMap::MemoryMap(const Runtime& runtime) {
  const Process& process = runtime.process();
  std::map<Address, size_t> threads;
  for (const Thread& thread : process.threads()) {
    if (const auto pointer = thread.registerValue("sp")) threads.emplace(*pointer, thread.index);
  }
  const std::vector<Region> regions = process.source().regions();
  Address reached;
  uint64_t done = 0;
  for (const Region& region : regions) {
    process.progress("Mapping memory", done++, regions.size());
    if (!region.writable || region.range.end() <= std::max(reached, region.range.start)) continue;
    Address start = addGlobals(process, std::max(reached, region.range.start), region);
    reached = region.range.end();
    auto thread = threads.lower_bound(start);
    if (thread == threads.end() || thread->first >= reached) addHeap({start, reached - start}, region);
    while (thread != threads.end() && thread->first < reached) {
      const auto [pointer, index] = *thread++;
      const Address from = pointer - std::min(kRedZone, pointer - start);
      start = thread == threads.end() ? reached : std::min(reached, thread->first);
      stacks.push_back({index, {from, start - from}});
    }
  }
}

Address MemoryMap::addGlobals(const Process& process, Address start, const Region& region) {
  const Address end = region.range.end();
  while (const uint64_t size = start < end ? imagePart(process, {start, end - start}) : 0) {
    if (process.source().info().isRemote && process.inSharedCache(start)) {
      if (!cachedGlobals) cachedGlobals.emplace();
      for (const Range part : overlapOf(region.inUse(), {{start, size}})) cachedGlobals->push_back(part);
    } else {
      globals.push_back({start, size});
    }
    start = start + size;
  }
  return start;
}

void MemoryMap::addHeap(Range range, const Region& region) {
  for (const Range part : overlapOf(region.inUse(), {range})) range.size -= heap.emplace_back(part).size;
  lacksCleanPages |= range.size != 0;
}

std::vector<Range> MemoryMap::stackRanges() const {
  std::vector<Range> ranges(stacks.size());
  std::ranges::transform(stacks, ranges.begin(), &ThreadStack::range);
  return ranges;
}

}  // namespace objc_isa
