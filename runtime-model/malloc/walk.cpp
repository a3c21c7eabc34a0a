// Zones::forEachBlock. The extents are listed first, and then shared out among the workers.
#include <algorithm>

#include "decoder/support/ranges.h"
#include "runtime-model/malloc/zones.h"
#include "runtime-model/process/workers.h"

namespace objc_isa::libmalloc {
namespace {

// Large enough that two workers seldom fault on the same page table.
constexpr uint64_t kTaskSize = uint64_t{4} << 20;

bool holdsBlocks(const Extent& extent) { return extent.form >= Extent::Form::OneBlock; }

// Nearly all are chunks of equal blocks, which come in order. The few others would make a plain sort slow.
void sortByStart(std::vector<Extent>& extents) {
  const auto start = [](const Extent& extent) { return extent.range.start; };
  const auto isOther = [](const Extent& extent) { return extent.blockSize == 0; };
  std::vector<Extent> others;
  std::ranges::copy_if(extents, std::back_inserter(others), isOther);
  std::ranges::sort(others, {}, start);
  const auto chunksEnd = std::ranges::remove_if(extents, isOther).begin();
  if (!std::ranges::is_sorted(extents.begin(), chunksEnd, {}, start))
    std::ranges::sort(extents.begin(), chunksEnd, {}, start);
  std::vector<Extent> merged;
  merged.reserve(extents.size());
  std::ranges::merge(std::span(extents.begin(), chunksEnd), others, std::back_inserter(merged), {}, start, start);
  extents = std::move(merged);
}

// Leaves them ascending and disjoint. Of two that overlap, one with blocks wins. If both have, neither is believed.
void untangle(Findings& found) {
  std::vector<Extent>& extents = found.extents;
  sortByStart(extents);
  size_t kept = 0;
  for (const Extent& extent : extents) {
    bool isKept = true;
    while (isKept && kept != 0 && extents[kept - 1].range.end() > extent.range.start) {
      const Extent& last = extents[kept - 1];
      isKept = holdsBlocks(extent) && !holdsBlocks(last);
      if (holdsBlocks(extent) && holdsBlocks(last)) {
        found.lapses.push_back({{last.range.start, std::max(last.range.end(), extent.range.end()) - last.range.start},
                                Fault::corrupt(extent.range.start, "the memory", "is in malloc's records twice")});
      }
      if (holdsBlocks(extent)) --kept;
    }
    if (isKept) extents[kept++] = extent;
  }
  extents.resize(kept);
}

std::vector<std::span<Extent>> tasksOf(std::vector<Extent>& extents) {
  std::vector<std::span<Extent>> tasks;
  uint64_t size = kTaskSize;
  for (Extent& extent : extents) {
    if (size >= kTaskSize) {
      tasks.emplace_back(&extent, 0);
      size = 0;
    }
    tasks.back() = {tasks.back().data(), tasks.back().size() + 1};
    if (holdsBlocks(extent)) size += extent.range.size;
  }
  return tasks;
}

// An extent that is passed over is still accounted for.
void passOver(std::vector<Extent>& extents, WalkOptions options) {
  const auto count = static_cast<uint64_t>(std::ranges::count_if(extents, holdsBlocks));
  uint64_t index = 0;
  for (Extent& extent : extents) {
    if (!holdsBlocks(extent)) continue;
    const bool isSampled = count <= options.mostExtents || index++ % ((count / options.mostExtents) + 1) == 0;
    if (!isSampled || (extent.blockSize != 0 && extent.blockSize < options.leastSize))
      extent.form = Extent::Form::Reserved;
  }
}

// A free list runs through the pages of its own chunk.
std::vector<Range> listPages(std::span<const Extent> task) {
  std::vector<Range> pages;
  for (const Extent& extent : task) {
    if (extent.form == Extent::Form::Blocks && extent.blockSize != 0 && extent.range.size <= 16384)
      pages.push_back(extent.range);
  }
  return pages;
}

struct Worker {
  std::optional<ZoneMemory> memory;
  Blocks blocks;
  std::vector<Lapse> lapses;
};

}  // namespace

Walk Zones::forEachBlock(const Visitor& visit, WalkOptions options) const {
  Findings found{kEverywhere, {}, {}};
  // Room that is never used costs no memory, whereas growing faults in each copy. This is 4 GB of nano's pages.
  found.extents.reserve(size_t{1} << 18);
  find(found);
  // So that the workers find each list read already.
  for (const Zone* zone : all()) static_cast<void>(zone != nullptr && zone->withheld());
  untangle(found);
  passOver(found.extents, options);

  const bool isRemote = process_.source().info().isRemote;
  const std::vector<std::span<Extent>> tasks = tasksOf(found.extents);
  std::mutex lock;
  std::vector<Padded<Worker>> workers(isRemote ? 1 : std::min(options.workers, mostWorkers()));
  for (Worker& worker : workers) worker.memory.emplace(process_, isRemote ? nullptr : &lock);
  runTasks(process_, "Reading the heap", std::min(workers.size(), tasks.size()), tasks.size(),
           [&](size_t number, size_t task) {
             auto& [memory, blocks, lapses] = static_cast<Worker&>(workers[number]);
             blocks.inUse.clear();
             if (isRemote) memory->fetchStartsOf(listPages(tasks[task]));
             for (Extent& extent : tasks[task]) {
               const auto result = holdsBlocks(extent) ? read(*memory, extent, blocks) : Result<void>();
               if (!result) lapses.push_back({std::exchange(extent.range, {}), result.failure()});
             }
             visit(number, *memory, blocks.inUse);
           });

  Walk walk{{}, std::move(found.lapses), {}, 0, memory_.hasAssumedZeros()};
  for (const Worker& worker : workers) {
    walk.lapses.insert(walk.lapses.end(), worker.lapses.begin(), worker.lapses.end());
    walk.strayWrites.insert(walk.strayWrites.end(), worker.blocks.strayWrites.begin(), worker.blocks.strayWrites.end());
    walk.hasAssumedZeros |= worker.memory->hasAssumedZeros();
  }
  std::ranges::sort(walk.lapses, {},
                    [](const Lapse& lapse) { return std::pair(lapse.range.start, lapse.fault.address); });
  std::ranges::sort(walk.strayWrites, {}, &Fault::address);
  for (const Extent& extent : found.extents) {
    if (extent.range.size == 0) continue;
    walk.soundExtents += holdsBlocks(extent) ? 1 : 0;
    extend(walk.accounted, extent.range);
  }
  return walk;
}

}  // namespace objc_isa::libmalloc
