#include "runtime-model/analysis/dispatch/cache_view.h"

#include <algorithm>

#include "runtime-model/analysis/dispatch/compiled_imps.h"
#include "runtime-model/analysis/dispatch/mid_change.h"
#include "runtime-model/analysis/dispatch/wild_pointers.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {
namespace {

// One pass over the lineage's lists, where a search for each entry would be quadratic.
struct Winners {
  explicit Winners(const Class& start) {
    const Lineage lineage = Lineage::of(start);
    for (size_t depth = 0; depth < lineage.classes.size() && !fault; ++depth) {
      const Class& cls = lineage.classes[depth];
      const ClassRef owner = cls.ref();
      const Rows<ListedMethod> methods = methodsOf(cls);
      fault = methods.fault;
      for (const auto& [method, list] : methods.rows) {
        if (method.selector && !fault) byName.try_emplace(*method.selector, Implementation{owner, depth, method, list});
      }
    }
    if (!fault) fault = lineage.fault;
  }

  std::unordered_map<std::string_view, Implementation> byName;
  std::optional<Fault> fault;  // From here up, the lists are not known.
};

// Two things make an entry differ from a listed method with nothing wrong.
void excuse(const Runtime& runtime, ViewedEntry& viewed, const Implementation& listed) {
  if (listed.depth != 0 && isNeverInherited(listed.method.selector.value_or(""))) {
    viewed.agrees = viewed.forwards;
  } else if (listed.method.mayBeReplaced && !runtime.memo<WildPointers>().includes(viewed.entry.imp)) {
    viewed.agrees.reset();
  }
}

void allowForChange(const Runtime& runtime, CacheView& view) {
  const auto disagrees = [](const ViewedEntry& viewed) { return viewed.agrees == false; };
  if (std::ranges::none_of(view.entries, disagrees)) return;
  const auto& change = midChange(runtime);
  if (!change) return;
  view.notes.push_back(*change + ", so entries that differ from the lists may be about to be flushed");
  for (ViewedEntry& viewed : view.entries) {
    if (disagrees(viewed)) viewed.agrees.reset();
  }
}

void nameCode(const Runtime& runtime, CacheView& view) {
  for (ViewedEntry& viewed : view.entries) {
    if (viewed.listed) {
      viewed.listedName = methodName(runtime, *viewed.listed);
      if (const auto owner = Class::read(runtime, viewed.listed->owner.address))
        viewed.swizzle = swizzleRemark(*owner, *viewed.listed);
    }
    if (!viewed.agrees) viewed.code = runtime.symbols().containing(viewed.entry.imp).label();
  }
}

}  // namespace

Result<CacheView> listCache(const Class& cls) {
  CacheView view{TRY(Cache::read(cls)), {}, {}, cls.ref(), {}};
  if (view.cache.kind() == Cache::Kind::Constant) view.fallback = refTo(cls.runtime(), view.cache.fallback());
  for (const CacheEntry& entry : TRY(view.cache.entries())) {
    ViewedEntry& viewed = view.entries.emplace_back();
    viewed.entry = entry;
    if (const auto name = cls.runtime().process().string(entry.selector, "")) viewed.selector = *name;
  }
  return view;
}

Result<CacheView> viewCache(const Class& cls) {
  const Runtime& runtime = cls.runtime();
  const Process& process = runtime.process();
  CacheView view = TRY(listCache(cls));
  if (view.entries.empty()) return view;

  const Winners winners(cls);
  std::optional<Fault> gap;
  for (ViewedEntry& viewed : view.entries) {
    const CacheEntry& entry = viewed.entry;
    const auto name = process.string(entry.selector, "a selector's name");
    if (const auto winner = winners.byName.find(name.valueOr("")); name && winner != winners.byName.end()) {
      viewed.listed = winner->second;
      viewed.agrees = winner->second.method.imp == entry.imp;
    }
    if (viewed.agrees == true) {
      viewed.forwards = false;
    } else if (runtime.libobjc().header() != nullptr) {
      viewed.forwards = runtime.isForwardingImp(entry.imp);
    }
    if (viewed.listed && viewed.agrees == false) excuse(runtime, viewed, *viewed.listed);
    if (viewed.listed) continue;
    if (name && !winners.fault) {
      viewed.agrees = viewed.forwards;
    } else if (!gap) {
      gap = name ? winners.fault : name.failure();
    }
  }
  if (gap) view.notes.push_back("some entries could not be checked against the lists: " + process.explain(*gap));
  allowForChange(runtime, view);
  nameCode(runtime, view);
  return view;
}

}  // namespace objc_isa
