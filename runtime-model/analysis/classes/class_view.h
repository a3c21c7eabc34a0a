// Everything about one class and its metaclass.
#pragma once

#include "runtime-model/analysis/dispatch/compiled_imps.h"

namespace objc_isa {

struct ViewedMethod {
  Method method;
  ListRef list;
  std::string_view category;
  bool isAddedAtRunTime = false;
  bool isOverridden = false;  // By an earlier list of the same class, or in `viewAncestors` by a subclass.
  CompiledImp compiled;
  std::string swizzle = {};  // NOLINT(readability-redundant-member-init): it is filled in last.
};

struct ClassMembers {
  Rows<std::string_view> protocols;
  Rows<Property> properties, classProperties;
  Rows<ViewedMethod> methods, classMethods;
};

struct ClassView : ClassMembers {
  explicit ClassView(const Class& viewed) : cls(viewed) {}

  Class cls;
  const Image* image = nullptr;
  std::string swiftName;  // Empty unless Swift compiled it.
  ClassRef superclass;
  std::optional<bool> isInitialized;
  InstanceLayout layout;
  bool isComplete = true;
  std::vector<std::string> notes;
};

// What the files' categories add to a class of a library that is not among them. The winners come first.
struct ExternalClassView : ClassMembers {
  const ExternalSymbol* cls = nullptr;
};

struct Ancestors {
  std::vector<ClassView> classes;  // The nearest first.
  std::optional<Fault> fault;      // Why they stop short of a root.
};

ClassView viewClass(const Class& cls);
Ancestors viewAncestors(const ClassView& view);
// Absent unless the class is external and has a category.
std::optional<ExternalClassView> viewExternalClass(const Runtime& runtime, Address cls);
// Fills in each method's `compiled` and `swizzle`. This alone needs the images' files or symbols.
void markSwizzles(const Runtime& runtime, ClassView& view);

}  // namespace objc_isa
