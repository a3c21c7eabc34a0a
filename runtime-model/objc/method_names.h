// Names for stripped code: a function that is a method's IMP is called after the method.
#pragma once

#include "runtime-model/objc/class.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {

// It reads the method lists of the one image that holds the code.
std::unique_ptr<SymbolProvider> methodNameProvider(const Runtime& runtime);

// "-[Son(Games) play]"
std::string methodLabel(const ClassRef& owner, std::string_view category, std::string_view selector);

}  // namespace objc_isa
