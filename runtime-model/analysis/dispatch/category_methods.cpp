#include "runtime-model/analysis/dispatch/category_methods.h"

#include <map>

#include "runtime-model/objc/categories.h"
#include "runtime-model/objc/method_names.h"

namespace objc_isa {
namespace {

struct CategoryMethodIndex {
  explicit CategoryMethodIndex(const Runtime& runtime) {
    for (const CategoryMethod& method : categoryMethods(runtime))
      methods[{method.selector, method.cls.name, method.isClassMethod}].push_back(method);
  }

  std::map<std::tuple<std::string_view, std::string_view, bool>, std::vector<CategoryMethod>> methods;
};

}  // namespace

std::vector<ListedMethod> methodsIn(const Runtime& runtime, const ListRef& list) {
  std::vector<ListedMethod> methods;
  if (list.address) std::ignore = addMethods(runtime, list, methods);
  return methods;
}

std::vector<CategoryMethod> categoryMethods(const Runtime& runtime) {
  std::vector<CategoryMethod> found;
  for (const Category& category : runtime.categories().winnersFirst().rows) {
    const ClassRef cls = refTo(runtime, category.cls);
    const std::string_view name = runtime.process().string(category.name, "").valueOr("");
    for (const bool isMeta : {false, true}) {
      for (const ListedMethod& row : methodsIn(runtime, category.list(runtime.abi(), isMeta))) {
        if (row.method.selector && category.cls && !(isMeta && row.method.selector == "load"))
          found.push_back({cls, isMeta, *row.method.selector, name, category.image});
      }
    }
  }
  return found;
}

std::string CategoryMethod::name() const {
  return methodLabel({cls.address, cls.name, isClassMethod}, category, selector);
}

std::string CategoryMethod::attachment() const {
  return fmt::format("{} in {} is attached to that class", name(), image->name());
}

std::vector<CategoryMethod> categoryMethodsOn(const Runtime& runtime, const ExternalSymbol& cls,
                                              std::string_view selector) {
  const auto& methods = runtime.memo<CategoryMethodIndex>().methods;
  const auto found = methods.find({selector, cls.name, cls.isMetaclass});
  return found != methods.end() ? found->second : std::vector<CategoryMethod>();
}

}  // namespace objc_isa
