#include "runtime-model/analysis/dispatch/near_miss.h"

#include "decoder/objc/near_names.h"
#include "runtime-model/analysis/dispatch/category_methods.h"
#include "runtime-model/analysis/dispatch/method_search.h"

namespace objc_isa {

std::vector<std::string> nearSelectors(const Identity& receiver, std::string_view selector) {
  if (!receiver.cls) return {};
  std::vector<std::string_view> known;
  const Lineage lineage = Lineage::of(*receiver.cls);
  const Runtime& runtime = receiver.cls->runtime();
  if (const ExternalSymbol* external = runtime.process().externalAt(lineage.classes.back().superclass())) {
    for (const CategoryMethod& method : categoryMethods(runtime)) {
      if (method.cls.name != external->name || method.isClassMethod != external->isMetaclass) continue;
      if (method.selector == selector) return {};
      known.push_back(method.selector);
    }
  }
  for (const Class& each : lineage.classes) {
    for (const ListedMethod& listed : methodsOf(each).rows) {
      if (listed.method.selector && listed.method.selector != selector) known.push_back(*listed.method.selector);
    }
  }
  return nearNames(selector, known);
}

std::optional<std::string> methodFrom(const Runtime& runtime, Address cls, std::string_view selector) {
  const MethodSearch search = MethodSearch::run(Lineage::of(runtime, cls), runtime.selectors().named(selector));
  return search.matches.empty() ? std::nullopt : std::optional(methodName(runtime, search.matches.front()));
}

std::optional<std::string> methodOnOtherSide(const Identity& receiver, std::string_view selector) {
  if (!receiver.cls) return std::nullopt;
  return methodFrom(receiver.cls->runtime(), receiver.self ? receiver.self->address() : receiver.cls->isa(), selector);
}

}  // namespace objc_isa
