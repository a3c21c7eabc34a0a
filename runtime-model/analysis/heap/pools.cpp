#include "runtime-model/analysis/heap/pools.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "runtime-model/objects/memory_map.h"
#include "runtime-model/objects/object_view.h"
#include "runtime-model/objects/readers/object_reader.h"
#include "runtime-model/objects/survey.h"

namespace objc_isa {
namespace {

using PoolVerdict = PoolEntry::Verdict;

// An allocator may round a page up to meet its alignment.
constexpr uint64_t kLargestPoolBlock = 32768;

// A pthread lies at the top of its own stack, but the main thread's is in an image's data.
std::optional<size_t> threadOf(const Process& process, const MemoryMap& map, Address pthread) {
  for (const ThreadStack& stack : map.stacks) {
    if (stack.range.contains(pthread)) return stack.thread;
  }
  const size_t threads = process.source().info().threadCount;
  const bool isMain = threads == 1 || (threads != 0 && process.absenceAt(pthread) == Absence::InImage);
  return isMain ? std::optional<size_t>(0) : std::nullopt;
}

void judgeEntry(const Runtime& runtime, uint64_t releases, PoolEntry& entry) {
  const auto conclude = [&](PoolVerdict verdict, std::string reason) {
    entry.verdict = verdict;
    entry.reason = std::move(reason);
  };
  const Identity object = identify(runtime, entry.slot.object.value());
  if (object.kind == ObjectKind::Unknown) return conclude(PoolVerdict::Unknown, object.reason);
  if (object.kind == ObjectKind::Freed || object.kind == ObjectKind::Invalid)
    return conclude(PoolVerdict::Dead, object.reason);
  entry.verdict = PoolVerdict::Live;
  if (object.cls) entry.cls = object.cls->ref();
  if (object.kind != ObjectKind::Instance) return;
  if (classBeforeZombie(entry.cls->name)) return conclude(PoolVerdict::Dead, "it is a zombie");

  const RetainCount count = readerFor(*object.cls).retainCount(object.word, *object.isa);
  if (count.deallocating == true) return conclude(PoolVerdict::Dead, "it is deallocating, or was freed");
  if (count.isExact && releases > count.count && count.isOverridden == false) {
    conclude(PoolVerdict::OverReleased,
             fmt::format("it will be released {} times, but its retain count is {}", releases, *count.count));
  }
}

std::vector<Address> findPages(const Runtime& runtime, Pools& pools) {
  const Abi& abi = runtime.abi();
  std::vector<std::vector<Address>> found(mostWorkers());
  const auto recorded = [&](size_t worker, const Memory& memory, std::span<const Range> blocks) {
    for (const auto& [start, size] : blocks) {
      const bool fits = size >= abi.heap.poolPageSize && size <= kLargestPoolBlock && start.isAligned(kSmallestPage);
      if (fits && PoolPage::startsAt(abi, start, memory.readSome(start))) found[worker].push_back(start);
    }
  };
  const auto scanned = [&](size_t worker, const Piece& piece) {
    for (uint64_t at = (0 - piece.start.value()) % kSmallestPage; at < piece.bytes.size(); at += kSmallestPage) {
      if (PoolPage::startsAt(abi, piece.start + at, piece.bytes.subspan(at))) found[worker].push_back(piece.start + at);
    }
  };
  pools.notes = gapsIn(runtime.process(), surveyHeap(runtime, {recorded, scanned}, {abi.heap.poolPageSize}));
  std::vector<Address> starts = joined(std::move(found));
  std::ranges::sort(starts);
  return starts;
}

// A page whose whole header is overwritten is still known to its parent or its child.
std::vector<PoolPage> readPages(const Runtime& runtime, std::vector<Address> starts, Pools& pools) {
  const Process& process = runtime.process();
  std::unordered_set<Address> seen(starts.begin(), starts.end());
  std::vector<PoolPage> pages;
  std::optional<Fault> missing;
  for (size_t index = 0; index < starts.size(); ++index) {
    process.progress("Reading pools", index, starts.size());
    auto page = PoolPage::read(runtime, starts[index]);
    if (!page) {
      pools.isComplete = false;
      if (process.isDamage(page.failure())) pools.damagedPages.push_back(page.failure());
      if (!process.isDamage(page.failure())) missing = page.failure();
      continue;
    }
    if (!page->hasMagic)
      pools.damagedPages.push_back(Fault::corrupt(page->address, "the autorelease pool page", "has lost its magic"));
    for (const Address link : {page->parent, page->child}) {
      if (link && seen.insert(link).second) starts.push_back(link);
    }
    pages.push_back(std::move(*page));
  }
  if (missing) pools.notes.push_back("some entries are missing: " + process.explain(*missing));
  return pages;
}

void noteWhatIsUnseen(const Abi& abi, bool hasPages, Pools& pools) {
  const bool holdsBack = abi.heap.holdsBackNewestAutorelease;
  if (!hasPages) {
    pools.notes.push_back(fmt::format(
        "either nothing has been autoreleased, {}or the pages' headers are overwritten",
        holdsBack ? "or a thread's one autorelease went to thread-specific data, which is not read, " : ""));
  } else if (holdsBack) {
    pools.notes.emplace_back("a thread's newest autorelease may still wait in thread-specific data, which is not read");
  }
}

}  // namespace

Pools findPools(const Runtime& runtime) {
  const Process& process = runtime.process();
  const MemoryMap& map = runtime.memo<MemoryMap>();
  Pools pools;
  // What a capture reads from lists no heap, so that it is not drawn into the file.
  if (map.heap.empty()) return pools;
  const std::vector<Address> starts = findPages(runtime, pools);
  std::vector<PoolPage> pages = readPages(runtime, starts, pools);
  noteWhatIsUnseen(runtime.abi(), !starts.empty(), pools);

  std::ranges::sort(pages, {}, [](const PoolPage& page) { return std::tuple(page.thread, page.depth, page.address); });
  for (const PoolPage& page : pages) {
    if (pools.threads.empty() || pools.threads.back().pthread != page.thread)
      pools.threads.push_back({page.thread, threadOf(process, map, page.thread), {}});
    for (const PoolSlot& slot : page.slots)
      pools.threads.back().entries.push_back(
          {slot, slot.object ? PoolVerdict::Unknown : PoolVerdict::Boundary, {}, {}});
  }
  std::ranges::sort(pools.threads, {},
                    [](const ThreadPools& each) { return std::pair(each.thread.value_or(SIZE_MAX), each.pthread); });
  return pools;
}

Pools readPools(const Runtime& runtime) {
  Pools pools = findPools(runtime);
  std::unordered_map<Address, uint64_t> releases;
  uint64_t total = 0;
  for (const ThreadPools& thread : pools.threads) {
    for (const PoolEntry& entry : thread.entries) releases[entry.slot.object] += entry.slot.count;
    total += thread.entries.size();
  }
  uint64_t done = 0;
  for (ThreadPools& thread : pools.threads) {
    for (PoolEntry& entry : thread.entries) {
      runtime.process().progress("Checking pools", done++, total);
      if (entry.slot.object) judgeEntry(runtime, releases[entry.slot.object], entry);
    }
  }
  return pools;
}

}  // namespace objc_isa
