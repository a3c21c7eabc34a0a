#pragma once

#include "runtime-model/objc/protocol.h"

namespace objc_isa {

struct Adopter {
  ClassRef cls;
  std::string_view through;  // The protocol that it names, where that only inherits this one.
};

struct Adoption {
  std::vector<std::string_view> protocols;  // Those that inherit this one, at any remove.
  Rows<Adopter> classes;                    // Not their subclasses, which conform without saying so.
};

Adoption findAdopters(const Runtime& runtime, std::string_view protocol, const std::vector<ListedProtocol>& all);

}  // namespace objc_isa
