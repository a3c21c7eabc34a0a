#include "runtime-model/objects/survey.h"

#include <algorithm>

#include "decoder/support/ranges.h"
#include "runtime-model/objects/memory_map.h"

namespace objc_isa {
namespace {

constexpr size_t kMostDamageNamed = 10;

// Where little adds up, it is our layout that is wrong, and not the heap.
void weighLapses(const Runtime& runtime, const libmalloc::Walk& walk, Survey& survey) {
  const Process& process = runtime.process();
  for (const auto& [range, fault] : walk.lapses) {
    if (process.isDamage(fault)) {
      survey.damage.push_back(fault);
    } else if (survey.doubt.empty()) {
      survey.doubt = process.explain(fault);
    }
  }
  if (!survey.damage.empty() && survey.damage.size() >= walk.soundExtents) {
    survey.doubt =
        fmt::format("malloc's records are not laid out as we know them ({})", process.explain(survey.damage.front()));
    survey.damage.clear();
    return;
  }
  if (!survey.damage.empty()) survey.doubt = "some of malloc's records are damaged";
  survey.damage.insert(survey.damage.end(), walk.strayWrites.begin(), walk.strayWrites.end());
}

}  // namespace

Survey surveyHeap(const Runtime& runtime, const Surveyor& surveyor, libmalloc::WalkOptions options) {
  const libmalloc::Zones& zones = zonesOf(runtime);
  std::vector<Padded<Survey>> sums(mostWorkers());
  const auto visit = [&](size_t worker, const libmalloc::ZoneMemory& memory, std::span<const Range> blocks) {
    uint64_t bytes = 0;
    for (const Range& block : blocks) bytes += block.size;
    sums[worker].blocks += blocks.size();
    sums[worker].blockBytes += bytes;
    surveyor.recorded(worker, memory, blocks);
  };
  libmalloc::Walk walk = zones.forEachBlock(visit, options);

  Survey survey;
  for (const Survey& sum : sums) {
    survey.blocks += sum.blocks;
    survey.blockBytes += sum.blockBytes;
  }
  weighLapses(runtime, walk, survey);
  if (const auto thread = zones.areKnown() ? zones.threadInside() : std::nullopt)
    survey.doubt = fmt::format("thread {} is inside malloc, and may be changing its records", *thread + 1);
  if (survey.doubt.empty() && walk.hasAssumedZeros) survey.doubt = "the core may lack some of malloc's records";
  survey.isExact = survey.doubt.empty();
  survey.accounted = std::move(walk.accounted);
  if (walk.lapses.empty() && !walk.hasAssumedZeros) return survey;

  std::vector<Range> ranges = without(runtime.memo<MemoryMap>().heap, survey.accounted);
  std::vector<Range> lapsed;
  for (const libmalloc::Lapse& lapse : walk.lapses) extend(lapsed, lapse.range);
  if (!walk.hasAssumedZeros) ranges = overlapOf(ranges, lapsed);
  const Sweep sweep(runtime.process(), ranges);
  sweep.run([&](size_t worker, size_t index) { surveyor.scanned(worker, sweep.pieces()[index]); });
  survey.scanned = sweep.swept();
  survey.skipsCleanPages = runtime.memo<MemoryMap>().lacksCleanPages;
  return survey;
}

std::vector<std::string> gapsIn(const Process& process, const Survey& survey) {
  std::vector<std::string> gaps;
  for (const Fault& fault : std::span(survey.damage).first(std::min(survey.damage.size(), kMostDamageNamed)))
    gaps.push_back("the heap is damaged: " + process.explain(fault));
  if (survey.damage.size() > kMostDamageNamed)
    gaps.push_back(fmt::format("the heap is damaged in {} more places", survey.damage.size() - kMostDamageNamed));
  for (std::string& gap : unsearchedIn(process, survey)) gaps.push_back(std::move(gap));
  return gaps;
}

std::vector<std::string> unsearchedIn(const Process& process, const Survey& survey) {
  std::vector<std::string> gaps;
  if (survey.isExact) return gaps;

  const SourceInfo& info = process.source().info();
  if (survey.scanned.bytes == 0 && survey.blocks == 0) {
    gaps.push_back(fmt::format("no heap was found in this target ({}), so nothing was searched", info.description));
  } else if (info.coverage == Coverage::Fragments || info.lacksSomeHeap) {
    gaps.push_back(fmt::format("this target ({}) may lack parts of the heap", info.description));
  }
  if (survey.skipsCleanPages)
    gaps.emplace_back(
        "counts are a lower bound: only the pages listed as written to were scanned, and the system may leave "
        "compressed ones out");
  if (survey.scanned.unreadable != 0)
    gaps.push_back(fmt::format("{} bytes of memory could not be read", survey.scanned.unreadable));
  return gaps;
}

}  // namespace objc_isa
