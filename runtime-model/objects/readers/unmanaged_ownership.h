// Whether an ivar that the compiler does not manage, as in Apple's frameworks, holds its object.
#pragma once

#include "decoder/objc/layout_strings.h"
#include "runtime-model/objc/members.h"

namespace objc_isa {

// `properties` are the class's own. One that retains or copies makes its ivar strong. An `assign` says nothing: the
// class may retain the object by hand.
Ownership unmanagedOwnership(std::string_view className, std::string_view ivar, std::span<const Property> properties);

}  // namespace objc_isa
