#include "runtime-model/analysis/classes/class_view.h"

#include <algorithm>
#include <unordered_set>

#include "runtime-model/analysis/dispatch/category_methods.h"
#include "runtime-model/analysis/dispatch/mid_change.h"
#include "runtime-model/objc/categories.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/swift_classes.h"

namespace objc_isa {
namespace {

Rows<ViewedMethod> viewMethods(const Class& cls, ClassView& view) {
  const Runtime& runtime = cls.runtime();
  const Rows<ListedMethod> listed = methodsOf(cls);
  Rows<ViewedMethod> viewed{{}, listed.fault};
  viewed.rows.reserve(listed.rows.size());
  std::unordered_set<std::string_view> seen;
  ViewedMethod row;
  for (const auto& [method, ref] : listed.rows) {
    if (std::exchange(row.list, ref).address != ref.address) {
      row.category = ref.origin == ListRef::Origin::Base ? "" : runtime.categories().nameOwning(ref.address);
      row.isAddedAtRunTime = isAddedAtRunTime(runtime.process(), ref);
    }
    row.method = method;
    row.isOverridden = method.selector && !seen.insert(*method.selector).second;
    viewed.rows.push_back(row);
    if (!method.selector) view.isComplete = false;
  }
  if (std::ranges::any_of(listed.rows, [](const ListedMethod& each) { return !each.method.selector; })) {
    view.notes.emplace_back("some selectors' names are not in the target");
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
  note(view.cls.awaitsSwift() ? "the ivars have no offsets yet" : "how far the ivars will slide is unknown",
       view.layout.unsettled);
  for (const auto& fault : {view.layout.ivars.fault, view.protocols.fault, view.properties.fault, view.methods.fault,
                            view.classProperties.fault, view.classMethods.fault}) {
    note("some members are missing", fault);
  }
  const auto name = view.cls.name();
  if (!name) note("the name is unknown", name.failure());
  if (name && view.cls.ref().name.empty())
    view.notes.emplace_back("the class makes its name on demand, and nothing has asked for it yet");
}

// The runtime calls every +load, and each class's own C++ constructor and destructor.
void markOverridden(Rows<ViewedMethod>& methods, bool areClassMethods, std::unordered_set<std::string_view>& seen) {
  for (ViewedMethod& viewed : methods.rows) {
    const auto& selector = viewed.method.selector;
    if (!selector || isNeverInherited(*selector) || (areClassMethods && *selector == "load")) continue;
    if (!seen.insert(*selector).second) viewed.isOverridden = true;
  }
}

void addCategory(const Runtime& runtime, const Category& category, ExternalClassView& view) {
  const auto list = [&](uint64_t word) { return singleList(runtime.abi(), word, ListRef::Origin::Pending); };
  const auto add = [&](const ListWords& words, Rows<ViewedMethod>& methods, std::vector<Property>& properties) {
    for (const auto& [method, ref] : methodsIn(runtime, list(words.methods))) {
      ViewedMethod& row = methods.rows.emplace_back();
      row.method = method;
      row.list = ref;
      row.category = runtime.process().string(category.name, "").valueOr("");
    }
    if (words.properties != 0) std::ignore = addProperties(runtime, list(words.properties), properties);
  };
  add(category.instanceLists, view.methods, view.properties.rows);
  add(category.classLists, view.classMethods, view.classProperties.rows);
  if (const uint64_t word = category.instanceLists.protocols; word != 0)
    std::ignore = addProtocols(runtime, list(word), view.protocols.rows);
}

}  // namespace

ClassView viewClass(const Class& cls) {
  const Runtime& runtime = cls.runtime();
  ClassView view(cls);
  view.image = runtime.classes().imageOf(cls);
  const auto superclass = Class::read(runtime, cls.superclass());
  view.superclass =
      superclass ? runtime.classes().remapped(*superclass).ref() : runtime.swiftClasses().superclassOf(cls);
  if (const swift::Node* type = cls.isMeta() ? nullptr : runtime.swiftClasses().typeOf(cls).valueOr(nullptr))
    view.swiftName = spell(*type, swift::Spelling::Qualified);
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
  if (const auto& change = midChange(runtime)) view.notes.push_back(*change + ", so this class may be half changed");
  return view;
}

Ancestors viewAncestors(const ClassView& view) {
  const Lineage lineage = Lineage::of(view.cls, kDeepestInheritance);
  Ancestors ancestors{{}, lineage.fault};
  std::unordered_set<std::string_view> selectors;
  std::unordered_set<std::string_view> classSelectors;
  const auto mark = [&](ClassView& each) {
    markOverridden(each.methods, each.cls.isMeta(), selectors);
    markOverridden(each.classMethods, true, classSelectors);
  };
  ClassView own = view;
  mark(own);
  for (const Class& cls : std::span(lineage.classes).subspan(1)) mark(ancestors.classes.emplace_back(viewClass(cls)));
  return ancestors;
}

std::optional<ExternalClassView> viewExternalClass(const Runtime& runtime, Address cls) {
  ExternalClassView view;
  view.cls = runtime.process().externalAt(cls);
  if (view.cls == nullptr) return std::nullopt;
  std::vector<Category> categories = runtime.categories().winnersFirst().rows;
  std::erase_if(categories, [&](const Category& category) { return category.cls != cls; });
  if (categories.empty()) return std::nullopt;
  for (const Category& category : categories) addCategory(runtime, category, view);
  std::unordered_set<std::string_view> selectors;
  std::unordered_set<std::string_view> classSelectors;
  markOverridden(view.methods, false, selectors);
  markOverridden(view.classMethods, true, classSelectors);
  return view;
}

void markSwizzles(const Runtime& runtime, ClassView& view) {
  const auto mark = [&](Address address, Rows<ViewedMethod>& methods) {
    const auto owner = Class::read(runtime, address);
    if (!owner) return;
    const ClassRef ref = owner->ref();
    for (ViewedMethod& viewed : methods.rows) {
      const Implementation method{ref, 0, viewed.method, viewed.list};
      viewed.compiled = compiledImpOf(*owner, method);
      viewed.swizzle = swizzleRemark(*owner, method);
      if (viewed.compiled.isChanged) continue;
      std::string note = whySwizzleIsUnknown(runtime, viewed.method);
      if (std::ranges::find(view.notes, note) == view.notes.end()) view.notes.push_back(std::move(note));
    }
  };
  mark(view.cls.address(), view.methods);
  mark(view.cls.isa(), view.classMethods);
}

}  // namespace objc_isa
