#include "runtime-model/analysis/verify/clashes.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <unordered_set>

#include "runtime-model/analysis/dispatch/category_methods.h"
#include "runtime-model/objc/class_index.h"

namespace objc_isa {
namespace {

bool isOwn(const Image* image) { return image != nullptr && !image->listed().isSupplied; }

std::unordered_set<std::string_view> ownSelectors(const Runtime& runtime, Address address, bool isMeta) {
  auto cls = Class::read(runtime, address);
  if (cls && isMeta) cls = Class::read(runtime, cls->isa());
  std::unordered_set<std::string_view> selectors;
  if (!cls) return selectors;
  for (const ListedMethod& row : methodsIn(runtime, baseListOf(*cls, &ListWords::methods)))
    selectors.insert(row.method.selector.value_or(""));
  return selectors;
}

std::string placed(const CategoryMethod& method) {
  return fmt::format("{} in {}", method.name(), method.image->name());
}

void addMethodClashes(const Runtime& runtime, std::vector<Problem>& problems) {
  std::map<std::pair<Address, bool>, std::map<std::string_view, std::vector<CategoryMethod>>> byClass;
  for (const CategoryMethod& method : categoryMethods(runtime))
    byClass[{method.cls.address, method.isClassMethod}][method.selector].push_back(method);
  for (const auto& [side, bySelector] : byClass) {
    const auto own = ownSelectors(runtime, side.first, side.second);
    for (const auto& [selector, rivals] : bySelector) {
      if (std::ranges::none_of(rivals, isOwn, &CategoryMethod::image)) continue;
      const CategoryMethod& winner = rivals.front();
      if (rivals.size() > 1) {
        std::vector<std::string> losers(rivals.size() - 1);
        std::transform(rivals.begin() + 1, rivals.end(), losers.begin(), placed);
        problems.push_back({winner.cls, Link::Bits, "categories-clash",
                            fmt::format("{} wins over {}, by the order of linking and loading alone", placed(winner),
                                        fmt::join(losers, ", "))});
      }
      if (own.contains(selector))
        problems.push_back(
            {winner.cls, Link::Bits, "category-hides-method", placed(winner) + " hides the class's own method"});
    }
  }
}

void addDuplicateClasses(const Runtime& runtime, std::vector<Problem>& problems) {
  std::unordered_map<std::string_view, const ListedClass*> first;
  for (const ListedClass& listed : runtime.classes().all().classes) {
    if (listed.name.empty() || listed.image == nullptr) continue;
    const ListedClass& twin = *first.try_emplace(listed.name, &listed).first->second;
    if (twin.image == listed.image || (!isOwn(twin.image) && !isOwn(listed.image))) continue;
    problems.push_back(
        {{listed.address, listed.name, false},
         Link::Bits,
         "class-defined-twice",
         fmt::format("it is defined in both {} and {}, and which one a look-up by name gives is undefined",
                     twin.image->name(), listed.image->name())});
  }
}

}  // namespace

std::vector<Problem> findClashes(const Runtime& runtime) {
  std::vector<Problem> problems;
  addMethodClashes(runtime, problems);
  addDuplicateClasses(runtime, problems);
  return problems;
}

}  // namespace objc_isa
