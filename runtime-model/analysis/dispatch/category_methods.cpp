#include "runtime-model/analysis/dispatch/category_methods.h"

#include <algorithm>
#include <map>

#include "runtime-model/objc/categories.h"
#include "runtime-model/objc/load_order.h"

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
  const Process& process = runtime.process();
  std::vector<const Image*> images;
  for (const Image& image : process.images()) images.push_back(&image);
  sortAsRuntimeLoads(process, images);
  std::vector<CategoryMethod> found;
  for (const Image* const& image : images) {
    process.progress("Reading categories", static_cast<uint64_t>(&image - images.data()), images.size());
    for (const Category& category : runtime.categories().inImage(*image).rows) {
      const ClassRef cls = refTo(runtime, category.cls);
      const std::string_view name = process.string(category.name, "").valueOr("");
      for (const bool isMeta : {false, true}) {
        const uint64_t word = (isMeta ? category.classLists : category.instanceLists).methods;
        for (const ListedMethod& row : methodsIn(runtime, singleList(runtime.abi(), word, ListRef::Origin::Pending))) {
          if (row.method.selector && category.cls && !(isMeta && row.method.selector == "load"))
            found.push_back({cls, isMeta, *row.method.selector, name, image});
        }
      }
    }
  }
  std::ranges::reverse(found);
  return found;
}

std::string CategoryMethod::name() const {
  return fmt::format("{}[{}({}) {}]", isClassMethod ? '+' : '-', cls.label(), category, selector);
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
