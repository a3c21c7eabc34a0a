// Which allocators a target has, and whether their records add up.
#pragma once

#include "runtime-model/analysis/verify/layout_findings.h"

namespace objc_isa {

// It reads a sample of the records, and names no zone and no address.
Finding checkMalloc(const Runtime& runtime);

}  // namespace objc_isa
