// The program's own code that a slow look-up runs first. Memory tells that it will run, not what it will do.
#pragma once

#include "runtime-model/analysis/dispatch/dispatch.h"

namespace objc_isa {

// The +initialize calls that a first message to `cls` sets off, superclasses first.
std::vector<Prelude> pendingInitializers(const Class& cls);

// The resolvers that will be asked when `cls` has no method. NSObject's own do nothing and are left out.
Result<std::vector<Prelude>> resolversOf(const Class& cls);

}  // namespace objc_isa
