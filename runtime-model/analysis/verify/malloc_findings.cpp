#include <fmt/ranges.h>

#include <algorithm>

#include "runtime-model/analysis/verify/layout_findings.h"
#include "runtime-model/objects/liveness.h"

namespace objc_isa {

Finding checkMalloc(const Runtime& runtime) {
  constexpr uint64_t kChunksChecked = 200;
  const libmalloc::Zones& zones = zonesOf(runtime);
  std::vector<std::string_view> kinds;
  for (const libmalloc::Zone* zone : zones.all()) {
    const std::string_view kind = zone != nullptr ? zone->allocator() : "one that is not recognised";
    if (std::ranges::count(kinds, kind) == 0) kinds.push_back(kind);
  }
  if (kinds.empty())
    return {"malloc", "not read", Standing::Assumed, "its zones cannot be found, so counts are estimates"};

  const libmalloc::Walk walk = zones.forEachBlock([](const auto&... /*blocks*/) {}, {.mostExtents = kChunksChecked});
  const auto broken = static_cast<uint64_t>(std::ranges::count_if(
      walk.lapses, [&](const libmalloc::Lapse& lapse) { return runtime.process().isDamage(lapse.fault); }));
  Finding finding{"malloc", fmt::to_string(fmt::join(kinds, ", ")), Standing::Confirmed,
                  fmt::format("{} of {} chunks add up", walk.soundExtents, walk.soundExtents + broken)};
  // A few that do not are the program's bug, and none of ours.
  if (walk.soundExtents <= broken) finding.standing = broken == 0 ? Standing::Assumed : Standing::Contradicted;
  if (!walk.lapses.empty() || walk.hasAssumedZeros) {
    finding.basis += "; the rest is scanned, so counts are estimates";
  } else if (zones.threadInside()) {
    finding.basis += "; a thread is inside malloc, so counts are estimates";
  }
  return finding;
}

}  // namespace objc_isa
