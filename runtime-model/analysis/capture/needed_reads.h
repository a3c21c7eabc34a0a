// Asks a runtime everything that the commands could, for the sake of the reads that this causes.
#pragma once

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

// Classes, caches, protocols and the tables that find them. Gives the IMPs that are worth a symbol.
// `original` is the same runtime with its files, which tell what a swizzled method was compiled with.
std::vector<Address> rehearseRuntime(const Runtime& runtime, const Runtime& original);

}  // namespace objc_isa
