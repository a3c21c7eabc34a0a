#pragma once

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

// "globalWeak+8 in Scenario", "Scenario+0x1234", or empty outside every image.
std::string nameGlobal(const Runtime& runtime, Address address);
// The symbol or the selector that a key is, or else its address.
std::string nameAssociationKey(const Runtime& runtime, Address key);

}  // namespace objc_isa
