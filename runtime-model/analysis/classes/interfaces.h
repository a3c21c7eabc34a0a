// Classes, categories and protocols as they were declared, each with its own members only.
// They are handed over one at a time, so that memory does not grow with the target.
#pragma once

#include "runtime-model/analysis/classes/class_tree.h"
#include "runtime-model/objc/members.h"

namespace objc_isa {

struct Interface {
  enum class Kind : uint8_t { Protocol, Class, Category };

  Kind kind = Kind::Class;
  std::string_view name;
  Address address;
  const Image* image = nullptr;
  ClassRef base;                             // A class's superclass, or a category's class.
  const ExternalSymbol* external = nullptr;  // Set if that is in a library that is not here.
  const Image* baseImage = nullptr;
  bool isBaseVisited = false;  // The filter lets it through too.
  bool isRoot = false;
  std::vector<std::string_view> protocols;
  std::vector<Ivar> ivars;
  std::vector<Property> properties, classProperties;
  std::vector<ListedMethod> methods, classMethods, optionalMethods, optionalClassMethods;
  std::string gap;  // Why some of it is missing, if any is.
};

struct InterfaceFilter {
  NameFilter name;  // A category matches by its own name or its class's.
  std::function<bool(const Image*)> image;
  // By name as far as inheritance allows, with all members but ivars by name too, instead of in the linker's order.
  bool isSorted = false;
};

using InterfaceVisitor = std::function<void(const Interface&)>;

// Each comes after those that it inherits from. The result is why some may have been missed.
Result<void> visitInterfaces(const Runtime& runtime, Interface::Kind kind, const InterfaceFilter& filter,
                             const InterfaceVisitor& visit);

}  // namespace objc_isa
