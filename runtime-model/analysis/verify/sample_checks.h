// Tests of the whole reader against a sample of the target.
#pragma once

#include "runtime-model/analysis/verify/layout_findings.h"

namespace objc_isa {

// Which allocators it has, and whether a sample of their records adds up. It names no zone and no address.
Finding checkMalloc(const Runtime& runtime);

// The evidence of `info`, and tests of the whole reader on a sample of classes. It holds only counts:
// no name, path or address from the target.
std::vector<Finding> checkUp(const Runtime& runtime, const Detection& detection);

}  // namespace objc_isa
