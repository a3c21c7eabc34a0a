#include "runtime-model/objects/heap.h"

#include <algorithm>

#include "decoder/support/ranges.h"

namespace objc_isa {
namespace {

// Only one core can read the classes. Mapping a file's pages is nearly half of a scan, and needs none of them.
HeapClasses readClassesAhead(const Runtime& runtime) {
  constexpr uint64_t kLeastMappedAhead = 1 << 20;
  std::vector<Range> large;
  if (!runtime.process().source().info().isRemote) large = runtime.memo<MemoryMap>().heap;
  std::erase_if(large, [](Range range) { return range.size < kLeastMappedAhead; });
  if (large.empty()) return HeapClasses::of(runtime);
  HeapClasses classes;
  Sweep(runtime.process(), large).mapDuring([&] { classes = HeapClasses::of(runtime); });
  return classes;
}

}  // namespace

Heap::Heap(const Runtime& of) : runtime(of), finder(of, readClassesAhead(of)) {}

void Heap::forEachBlock(const std::function<void(size_t, std::span<const HeapBlock>)>& visit) const {
  struct Work {
    std::vector<HeapBlock> found;
    std::vector<Range> unreadable;
  };
  std::vector<Padded<Work>> work(mostWorkers());
  const auto recorded = [&](size_t worker, const libmalloc::ZoneMemory& memory, std::span<const Range> blocks) {
    memory.fetchStartsOf(blocks);
    finder.classify(memory, blocks, work[worker].found, work[worker].unreadable);
    visit(worker, work[worker].found);
    visit(worker, {});
  };
  const auto scanned = [&](size_t worker, const Piece& piece) {
    finder.scan(piece, [&](std::span<const HeapBlock> run) { visit(worker, run); });
    visit(worker, {});
  };
  Survey survey = surveyHeap(runtime, {recorded, scanned});

  // A block that the process itself could not read is no instance. One that only the target lacks may be.
  for (const Work& each : work) {
    for (const Range range : each.unreadable) {
      if (runtime.process().isDamage(Fault::unreadable(range.start, ""))) continue;
      survey.scanned.unreadable += range.size;
      if (std::exchange(survey.isExact, false)) survey.doubt = "some blocks are not in the target";
    }
  }
  survey_ = std::move(survey);
}

HeapBlock Heap::blockIn(Range block) const {
  std::vector<HeapBlock> found;
  std::vector<Range> unreadable;
  finder.classify(runtime.process(), {&block, 1}, found, unreadable);
  return found.front();
}

std::vector<Range> Heap::unaccounted() const { return survey_ ? without(map().heap, survey_->accounted) : map().heap; }

std::vector<HeapBlock> Heap::blocksWhere(const std::function<bool(const HeapBlock&)>& keep) const {
  std::vector<std::vector<std::vector<HeapBlock>>> byWorker(mostWorkers());
  std::vector<Padded<std::vector<HeapBlock>>> open(mostWorkers());
  forEachBlock([&](size_t worker, std::span<const HeapBlock> blocks) {
    std::vector<HeapBlock>& run = open[worker];
    std::ranges::copy_if(blocks, std::back_inserter(run), std::cref(keep));
    if (!blocks.empty() || run.empty()) return;
    byWorker[worker].push_back(run);
    run.clear();
  });
  std::vector<std::vector<HeapBlock>> runs = joined(std::move(byWorker));
  std::ranges::sort(runs, {}, [](const std::vector<HeapBlock>& run) { return run.front().address; });
  std::vector<HeapBlock> blocks = joined(std::move(runs));
  // A damaged chunk is scanned apart from those around it.
  if (!std::ranges::is_sorted(blocks, {}, &HeapBlock::address)) std::ranges::sort(blocks, {}, &HeapBlock::address);
  return blocks;
}

std::vector<HeapBlock> Heap::instancesWhere(const std::function<bool(const HeapClass&)>& wanted) const {
  std::vector<bool> isWanted;
  for (const HeapClass& cls : classes()) isWanted.push_back(wanted(cls));
  if (std::ranges::none_of(isWanted, std::identity())) return {};
  return blocksWhere([&](const HeapBlock& block) { return block.isInstance() && isWanted[block.cls]; });
}

std::vector<std::string> gapsIn(const Heap& heap) {
  const Process& process = heap.runtime.process();
  std::vector<std::string> gaps = heap.survey() ? gapsIn(process, *heap.survey()) : std::vector<std::string>();
  if (const auto& fault = heap.finder.known().fault)
    gaps.push_back("the instances of some classes may be missed: " + process.explain(*fault));
  return gaps;
}

std::optional<std::string> whyPartial(const Heap& heap) {
  const Process& process = heap.runtime.process();
  const std::optional<Survey>& survey = heap.survey();
  const std::optional<Fault>& fault = heap.finder.known().fault;
  if (survey && survey->isExact && !fault) return std::nullopt;
  // A scan cannot tell what a core that is cut short has lost.
  if (const auto& warnings = process.source().info().warnings; !warnings.empty()) return warnings.front();
  if (fault) return process.explain(*fault);
  const std::vector<std::string> gaps = survey ? unsearchedIn(process, *survey) : std::vector<std::string>();
  return gaps.empty() ? std::nullopt : std::optional(gaps.front());
}

}  // namespace objc_isa
