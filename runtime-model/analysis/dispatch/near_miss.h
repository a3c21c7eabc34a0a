// What a send that finds no method may have been meant for.
#pragma once

#include "runtime-model/objects/identity.h"

namespace objc_isa {

// The receiver's selectors that are spelt nearly so. This reads every method that it has.
std::vector<std::string> nearSelectors(const Identity& receiver, std::string_view selector);

// "-[Son speak]": what the selector finds from `cls` up.
std::optional<std::string> methodFrom(const Runtime& runtime, Address cls, std::string_view selector);

// For a class, its instances' method of that name; for an instance, its class's.
std::optional<std::string> methodOnOtherSide(const Identity& receiver, std::string_view selector);

}  // namespace objc_isa
