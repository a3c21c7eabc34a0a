// The memory in which the runtime describes its classes.
#pragma once

#include "runtime-model/objc/class.h"

namespace objc_isa {

struct RuntimeStructure {
  std::string_view type;  // "class_rw_t", "method list"
  Range range;
  ClassRef owner;
};

constexpr std::string_view kMethodCache = "method cache";

// Nothing points from a structure to its class, so this reads each class in use, or each of the image that holds the
// address. That is too dear on a device, where there is no answer.
std::optional<RuntimeStructure> structureContaining(const Runtime& runtime, Address address);

}  // namespace objc_isa
