// Who still points to a freed receiver. It reads the whole heap, so it is no part of what a capture rehearses.
#pragma once

#include "runtime-model/analysis/crash/diagnosis.h"

namespace objc_isa::crash {

// It does nothing over a cable.
void nameCulprits(const Runtime& runtime, Diagnosis& diagnosis);

}  // namespace objc_isa::crash
