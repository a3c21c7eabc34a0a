#include "runtime-model/analysis/dispatch/near_miss.h"

#include "decoder/objc/near_names.h"
#include "runtime-model/analysis/dispatch/method_search.h"

namespace objc_isa {

std::vector<std::string> nearSelectors(const Identity& receiver, std::string_view selector) {
  if (!receiver.cls) return {};
  std::vector<std::string_view> known;
  for (const Class& each : Lineage::of(*receiver.cls).classes) {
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
