// The classes that Swift builds on first use, which no list of Objective-C's has: generic ones, their subclasses,
// and the subclasses of classes whose size another library may change.
#pragma once

#include "runtime-model/reflection/types.h"

namespace objc_isa::swift {

struct LateClass {
  Address descriptor;
  std::vector<Address> built;  // Once for each set of generic arguments.
  // What the compiler left to build it from. Each may be nil.
  Address stub;      // What Objective-C's categories and references point to.
  Address metadata;  // Unfinished, with no superclass yet.
  Address metaclass;
  Address ro;
  Address metaclassRo;
};

// One that cannot be read costs no other.
Result<void> addLateClasses(Types& types, const Image& image, std::vector<LateClass>& classes);

}  // namespace objc_isa::swift
