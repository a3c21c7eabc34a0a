// The rules that a class's own cache and method lists must keep.
#pragma once

#include "runtime-model/analysis/verify/problem.h"

namespace objc_isa {

Result<Verdict> verifyCache(const Class& cls);
Result<Verdict> verifyMethods(const Class& cls);

}  // namespace objc_isa
