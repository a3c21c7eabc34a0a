// What links without complaint and bites at run time: methods and classes that are defined twice.
#pragma once

#include "runtime-model/analysis/verify/problem.h"

namespace objc_isa {

// Clashes among supplied libraries alone are left out.
std::vector<Problem> findClashes(const Runtime& runtime);

}  // namespace objc_isa
