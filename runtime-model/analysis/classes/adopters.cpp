#include "runtime-model/analysis/classes/adopters.h"

#include <algorithm>
#include <unordered_set>

#include "runtime-model/objc/class_index.h"

namespace objc_isa {
namespace {

// `protocol` first, then its heirs.
std::vector<std::string_view> family(const Runtime& runtime, std::string_view protocol,
                                     const std::vector<ListedProtocol>& all) {
  std::unordered_map<std::string_view, std::vector<std::string_view>> heirs;
  std::unordered_set<std::string_view> seen;
  for (const ListedProtocol& listed : all) {
    if (!seen.insert(listed.name).second) continue;
    for (const std::string_view parent : inheritedProtocols(runtime, listed.address).valueOr({}))
      heirs[parent].push_back(listed.name);
  }
  std::vector<std::string_view> names{protocol};
  seen = {protocol};
  for (size_t index = 0; index < names.size(); ++index) {
    for (const std::string_view heir : heirs[names[index]]) {
      if (seen.insert(heir).second) names.push_back(heir);
    }
  }
  return names;
}

}  // namespace

Adoption findAdopters(const Runtime& runtime, std::string_view protocol, const std::vector<ListedProtocol>& all) {
  const std::vector<std::string_view> names = family(runtime, protocol, all);
  const std::unordered_set<std::string_view> conforming(names.begin(), names.end());
  Adoption adoption;
  adoption.protocols.assign(names.begin() + 1, names.end());
  for (const ListedClass& listed : runtime.classes().all().classes) {
    const auto cls = Class::read(runtime, listed.address);
    const auto adopted = cls ? protocolsOf(*cls) : Rows<std::string_view>{{}, cls.failure()};
    if (adopted.fault) adoption.classes.fault = adopted.fault;
    const auto match =
        std::ranges::find_if(adopted.rows, [&](std::string_view name) { return conforming.contains(name); });
    if (match == adopted.rows.end()) continue;
    const bool isDirect = std::ranges::find(adopted.rows, protocol) != adopted.rows.end();
    adoption.classes.rows.push_back({cls->ref(), isDirect ? "" : *match});
  }
  std::ranges::sort(adoption.classes.rows, {}, [](const Adopter& adopter) { return adopter.cls.name; });
  return adoption;
}

}  // namespace objc_isa
