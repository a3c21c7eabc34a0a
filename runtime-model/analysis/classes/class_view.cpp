#include "runtime-model/analysis/classes/class_view.h"

#include <algorithm>
#include <unordered_set>

#include "runtime-model/objc/categories.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/replaced_imps.h"

namespace objc_isa {
namespace {

Rows<ViewedMethod> viewMethods(const Class& cls, ClassView& view) {
  const Runtime& runtime = cls.runtime();
  const Rows<ListedMethod> listed = methodsOf(cls);
  Rows<ViewedMethod> viewed{{}, listed.fault};
  viewed.rows.reserve(listed.rows.size());
  std::unordered_set<std::string_view> seen;
  Address list;
  ViewedMethod row;
  for (const auto& [method, ref] : listed.rows) {
    if (std::exchange(list, ref.address) != ref.address) {
      const bool isBase = ref.origin == ListRef::Origin::Base;
      row.origin = ref.origin;
      row.category = isBase ? "" : runtime.categories().nameOwning(list);
      row.isAddedAtRunTime = !isBase && row.category.empty() && runtime.process().absenceAt(list) != Absence::InImage;
    }
    row.method = method;
    row.isOverridden = method.selector && !seen.insert(*method.selector).second;
    viewed.rows.push_back(row);
    if (!method.selector) view.isComplete = false;
  }
  if (std::ranges::any_of(listed.rows, [](const ListedMethod& each) { return !each.method.selector; })) {
    view.notes.emplace_back("some selectors' names are not in the target");
  }
  if (std::ranges::any_of(listed.rows, [](const ListedMethod& each) { return each.method.mayBeReplaced; })) {
    view.notes.push_back("small methods show their compiled IMP, and a swizzle would not show: " +
                         runtime.replacedImps().unavailableBecause());
  }
  return viewed;
}

void noteFaults(ClassView& view) {
  const Process& process = view.cls.runtime().process();
  const auto note = [&](std::string_view consequence, const std::optional<Fault>& fault) {
    if (!fault) return;
    view.isComplete = false;
    view.notes.push_back(fmt::format("{}: {}", consequence, process.explain(*fault)));
  };
  note("how far the ivars will slide is unknown", view.layout.unsettled);
  for (const auto& fault : {view.layout.ivars.fault, view.protocols.fault, view.properties.fault, view.methods.fault,
                            view.classProperties.fault, view.classMethods.fault}) {
    note("some members are missing", fault);
  }
  const auto name = view.cls.name();
  if (!name) note("the name is unknown", name.failure());
  if (name && name->empty())
    view.notes.emplace_back("the class makes its name on demand, and nothing has asked for it yet");
}

}  // namespace

ClassView viewClass(const Class& cls) {
  const Runtime& runtime = cls.runtime();
  ClassView view(cls);
  view.image = runtime.classes().imageOf(cls);
  const auto superclass = Class::read(runtime, cls.superclass());
  view.superclass = superclass ? runtime.classes().remapped(*superclass).ref() : refTo(runtime, cls.superclass());
  if (const auto initialized = cls.isInitialized()) view.isInitialized = *initialized;
  view.layout = layoutOf(cls);
  view.protocols = protocolsOf(cls);
  view.properties = propertiesOf(cls);
  view.methods = viewMethods(cls, view);

  if (!cls.isMeta() && !cls.isFuture() && cls.isa()) {
    if (const auto metaclass = Class::read(runtime, cls.isa())) {
      view.classProperties = propertiesOf(*metaclass);
      view.classMethods = viewMethods(*metaclass, view);
    } else {
      view.classProperties.fault = view.classMethods.fault = metaclass.failure();
    }
  }
  noteFaults(view);
  return view;
}

}  // namespace objc_isa
