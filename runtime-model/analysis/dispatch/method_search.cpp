#include "runtime-model/analysis/dispatch/method_search.h"

#include <algorithm>

#include "runtime-model/objc/categories.h"
#include "runtime-model/objc/method_names.h"

namespace objc_isa {

namespace {

// Each class's lists are opened once. NSObject alone has hundreds, and every search ends there.
struct OpenedLists : std::unordered_map<Address, std::vector<Result<MethodList>>> {
  explicit OpenedLists(const Runtime& /*runtime*/) {}
};

// A system class's categories lie in many images, so each list is a trip of its own.
bool hasDistantCategories(const Class& cls) {
  constexpr size_t kFewLists = 8;
  const Abi& abi = cls.runtime().abi();
  const uint64_t base = cls.ro().base.methods;
  if (!cls.runtime().process().isDistant(abi.strip(base))) return false;
  // Counting takes two trips, and a real NSObject has hundreds.
  return (cls.isRoot() && isListOfLists(abi, base)) || listsOf(cls, &ListWords::methods).size() > kFewLists;
}

}  // namespace

MethodSearch MethodSearch::run(const Lineage& lineage, Selector& selector, Shadows shadows) {
  MethodSearch search;
  search.lineageFault = lineage.fault;
  search.classes.reserve(lineage.classes.size());
  // A class's list is often near its superclass's.
  if (!lineage.classes.empty()) {
    const Runtime& runtime = lineage.classes.front().runtime();
    runtime.process().prefetch(lineage.classes,
                               [&](const Class& cls) { return runtime.abi().strip(cls.ro().base.methods); });
  }
  for (const Class& cls : lineage.classes) {
    if (shadows == Shadows::Cheap && !search.matches.empty() && hasDistantCategories(cls)) break;
    SearchedClass& searched = search.classes.emplace_back();
    const size_t earlierMatches = search.matches.size();
    const auto [opened, isNew] = cls.runtime().memo<OpenedLists>().try_emplace(cls.address());
    if (isNew) opened->second = methodListsOf(cls);
    for (const Result<MethodList>& list : opened->second) {
      const auto index = list ? list->find(selector) : list.failure();
      ++searched.lists;
      if (list) searched.methods += list->size();
      if (!index && !searched.fault && search.matches.size() == earlierMatches) searched.fault = index.failure();
      if (const auto found = index.valueOr({}))
        search.matches.push_back({cls.ref(), search.classes.size() - 1, list->withoutTypesAt(*found), list->ref()});
    }
    if (searched.fault) search.faultyDepths.push_back(search.classes.size() - 1);
  }
  return search;
}

Result<const Implementation*> MethodSearch::winnerFrom(size_t depth) const {
  const auto match = std::ranges::lower_bound(matches, depth, {}, &Implementation::depth);
  const size_t end = match == matches.end() ? classes.size() : match->depth + 1;
  const auto faulty = std::ranges::lower_bound(faultyDepths, depth);
  if (faulty != faultyDepths.end() && *faulty < end) {
    if (const auto& fault = classes[*faulty].fault) return *fault;
  }
  if (match != matches.end()) return &*match;
  if (lineageFault) return *lineageFault;
  return nullptr;
}

std::string methodName(const Runtime& runtime, const Implementation& implementation) {
  const bool isBase = implementation.list.origin == ListRef::Origin::Base;
  const std::string_view category = isBase ? "" : runtime.categories().nameOwning(implementation.list.address);
  return methodLabel(implementation.owner, category, implementation.method.selector.value_or("?"));
}

}  // namespace objc_isa
