#pragma once

#include "runtime-model/analysis/verify/problem.h"

namespace objc_isa {

// The first thing wrong with a class's cache, if any. A Fault means that the cache could not be checked.
Result<std::optional<Problem>> verifyCache(const Class& cls);

}  // namespace objc_isa
