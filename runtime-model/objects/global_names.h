#pragma once

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

// The symbol or the selector that a key is, or else its address.
std::string nameAssociationKey(const Runtime& runtime, Address key);

}  // namespace objc_isa
