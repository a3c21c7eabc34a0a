// Protocols. Each image that uses one carries its own copy, so they are compared by name.
#pragma once

#include "runtime-model/objc/members.h"

namespace objc_isa {

struct ListedProtocol {
  Address address;
  std::string_view name;
  const Image* image = nullptr;  // Null for one made at run time.
};

struct Protocol {
  std::vector<std::string_view> inherits;
  std::vector<ListedMethod> requiredMethods, requiredClassMethods, optionalMethods, optionalClassMethods;
  std::vector<Property> properties, classProperties;
  // For each method in the order above, its types with class names and block signatures. Empty if not recorded.
  std::vector<std::string_view> extendedTypes;
  std::optional<Fault> fault;
};

// Every copy in every loaded image, and those made at run time. Of one name, the runtime's choice comes first.
Rows<ListedProtocol> listProtocols(const Runtime& runtime);
// What objc_getProtocol would give, from the first listed of that name: the shared cache has copies of its own.
ListedProtocol chosenCopy(const Runtime& runtime, const ListedProtocol& first);
Result<Protocol> readProtocol(const Runtime& runtime, Address address);
Result<std::vector<std::string_view>> inheritedProtocols(const Runtime& runtime, Address address);

}  // namespace objc_isa
