// What memory tells of a crash deep in the runtime, where no register is known to hold the receiver.
#pragma once

#include "runtime-model/analysis/crash/diagnosis.h"
#include "runtime-model/analysis/crash/faulting_load.h"

namespace objc_isa::crash {

// The register that points to a word which, taken as an isa, leads to the fault address.
std::optional<FaultingLoad> findLoadInMemory(const Runtime& runtime, const CrashRecord& record);

// Each gives a verdict and returns true, if memory shows that cause.
// A class that a register holds, or one of its superclasses, is damaged.
bool blameDamagedClass(const Runtime& runtime, const CrashRecord& record, Diagnosis& diagnosis);
bool blameInitializeDeadlock(const Runtime& runtime, Diagnosis& diagnosis);

}  // namespace objc_isa::crash
