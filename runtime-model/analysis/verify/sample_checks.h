#pragma once

#include "runtime-model/analysis/verify/layout_findings.h"

namespace objc_isa {

// The evidence of `info`, and tests of the whole reader on a sample of classes. It holds only counts:
// no name, path or address from the target.
std::vector<Finding> checkUp(const Runtime& runtime, const Detection& detection);

}  // namespace objc_isa
