// Everything about one class and its metaclass.
#pragma once

#include "runtime-model/objc/members.h"

namespace objc_isa {

struct ViewedMethod {
  Method method;
  ListRef::Origin origin = ListRef::Origin::Base;
  std::string_view category;
  bool isAddedAtRunTime = false;
  bool isOverridden = false;  // By an earlier list of the same class.
};

struct ClassView {
  explicit ClassView(const Class& viewed) : cls(viewed) {}

  Class cls;
  const Image* image = nullptr;
  ClassRef superclass;
  std::optional<bool> isInitialized;
  InstanceLayout layout;
  Rows<std::string_view> protocols;
  Rows<Property> properties, classProperties;
  Rows<ViewedMethod> methods, classMethods;
  bool isComplete = true;
  std::vector<std::string> notes;
};

ClassView viewClass(const Class& cls);

}  // namespace objc_isa
