#include "runtime-model/analysis/verify/sample_checks.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "decoder/objc/declaration.h"
#include "runtime-model/analysis/dispatch/cache_view.h"
#include "runtime-model/analysis/dispatch/compiled_imps.h"
#include "runtime-model/analysis/dispatch/mid_change.h"
#include "runtime-model/analysis/verify/verify.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/name_table.h"
#include "runtime-model/objc/replaced_imps.h"
#include "runtime-model/objc/shared_tables.h"
#include "runtime-model/objc/swift_classes.h"
#include "runtime-model/objc/tables/associations.h"
#include "runtime-model/objc/tables/pool_page.h"
#include "runtime-model/objc/tables/side_tables.h"
#include "runtime-model/objects/liveness.h"

namespace objc_isa {
namespace {

// Enough to meet each format, and few enough to read over a cable.
constexpr size_t kClassesChecked = 1000;
constexpr uint32_t kCachesChecked = 100;

struct Checkup {
  Tally lookups, lists, types, ivars, caches, constantCaches;
};

void checkMembers(const Class& cls, Checkup& checkup) {
  const Process& process = cls.runtime().process();
  const auto tally = [&](Tally& into, const std::optional<Fault>& fault, bool holds) {
    if (!fault || fault->kind != Fault::Kind::Unreadable || process.isDamage(*fault)) into.add(!fault && holds);
  };
  const Rows<ListedMethod> methods = methodsOf(cls);
  tally(checkup.lists, methods.fault, true);
  for (const auto& [method, list] : methods.rows) {
    // class_addMethod takes any string, and is often given an empty one.
    if (method.selector && method.types && !method.types->empty() && !isAddedAtRunTime(process, list))
      checkup.types.add(declareMethod(*method.selector, *method.types).has_value());
  }
  const InstanceLayout layout = layoutOf(cls);
  if (layout.unsettled || layout.ivars.rows.empty()) return;
  tally(checkup.ivars, layout.ivars.fault,
        std::ranges::all_of(layout.ivars.rows, [&](const Ivar& ivar) { return ivar.offset <= layout.instanceSize; }));
}

void checkCacheAgainstLists(const Class& cls, Checkup& checkup) {
  const auto cache = Cache::read(cls);
  if (!cache || cache->occupied() == 0) return;
  Tally& tally = cache->kind() == Cache::Kind::Constant ? checkup.constantCaches : checkup.caches;
  if (tally.tried >= kCachesChecked) return;
  if (const auto view = viewCache(cls))
    tally.add(std::ranges::none_of(view->entries, [](const ViewedEntry& entry) { return entry.agrees == false; }));
}

// Reading one compares its entries with its count.
Result<Tally> testNames(const Result<std::vector<NameTableEntry>>& table) {
  const auto count = static_cast<uint32_t>(TRY(table).size());
  return Tally{count, count};
}

void addTables(const Runtime& runtime, std::vector<Finding>& findings) {
  const Abi& abi = runtime.abi();
  const auto add = [&](std::string_view subject, const Result<Tally>& tally, std::string value = {}) {
    Finding& finding = findings.emplace_back(findingFrom(subject, std::move(value), tally.valueOr({}), "tests pass"));
    if (!tally) finding.basis = "it cannot be found or read";
    if (tally && tally->tried == 0) finding.basis = "it has nothing to test";
    if (!hasFailed(runtime.process(), tally)) return;
    finding.standing = Standing::Contradicted;
    finding.basis = tally ? finding.basis : "it does not add up";
  };
  add("table of class names", testNames(readNameTable(runtime)));
  add("table of protocols", testNames(readProtocolTable(runtime)));
  if (runtime.process().sharedCache() != nullptr) add("shared cache's tables", runtime.sharedTables().test());
  if (!abi.classes.hasSubclassLinks)
    add("subclass links", runtime.classes().all().hasSubclassTree ? Tally{1, 1} : Tally{0, 1}, "in metaclasses");
  add("side tables", testCountMaps(runtime));
  add("weak tables", testWeakTables(runtime));
  add("associations", testAssociations(runtime), abi.heap.associationsAreSmallMaps ? "small maps" : "");
  if (abi.classes.hasSmallMethods) add("swizzled small methods", testReplacedImps(runtime));
  add("pool pages", testPoolPages(runtime));
}

}  // namespace

std::vector<Finding> checkUp(const Runtime& runtime, const Detection& detection) {
  const std::vector<ListedClass>& classes = runtime.classes().all().classes;
  Checkup checkup;
  Verifier verifier(runtime);
  for (size_t index = 0; index < classes.size(); index += (classes.size() / kClassesChecked) + 1) {
    runtime.process().progress("Checking classes", index, classes.size());
    const auto cls = Class::read(runtime, classes[index].address);
    if (!cls) continue;
    verifier.checkPair(cls->address());
    // Swift need not register the classes that it builds.
    if (classes[index].image != nullptr && !cls->ref().name.empty() && !runtime.swiftClasses().isBuiltLate(*cls))
      checkup.lookups.add(runtime.classes().isRegistered(*cls));
    checkMembers(*cls, checkup);
    checkCacheAgainstLists(*cls, checkup);
  }

  std::vector<Finding> findings = gatherEvidence(runtime, detection).findings;
  const auto add = [&](std::string_view subject, Tally tally, std::string_view what, std::string value = {}) {
    if (tally.tried != 0) findings.push_back(findingFrom(subject, std::move(value), tally, what));
  };
  if (runtime.process().hasRun() && !midChange(runtime)) addTables(runtime, findings);
  add("class tables", checkup.lookups, "classes are found by name");
  add("method lists", checkup.lists, "classes have readable lists");
  add("type encodings", checkup.types, "methods' types fit their selectors");
  add("ivars", checkup.ivars, "classes have their ivars inside their size");
  add("dispatch", checkup.caches, "caches agree with the lists");
  add("constant dispatch", checkup.constantCaches, "constant caches agree with the lists");

  const Verification verification = verifier.settledResult();
  std::map<std::string_view, uint32_t> rules;
  for (const Problem& problem : verification.problems) ++rules[problem.rule];
  std::string broken;
  for (const auto& [rule, count] : rules) broken += fmt::format("{}{} ×{}", broken.empty() ? "" : ", ", rule, count);
  const auto checked = static_cast<uint32_t>(verification.checked);
  add("class graph", {checked - std::min(checked, static_cast<uint32_t>(verification.problems.size())), checked},
      "classes break no rule", broken);
  return findings;
}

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
