#pragma once

#include "runtime-model/analysis/verify/problem.h"

namespace objc_isa {

// The first thing in a class's method lists that would crash a send, if any. A Fault means that they could not be
// checked.
Result<std::optional<Problem>> verifyMethods(const Class& cls);

}  // namespace objc_isa
