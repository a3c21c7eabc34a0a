// A fault in one of the runtime's functions that take an object.
#pragma once

#include "runtime-model/analysis/crash/diagnosis.h"
#include "runtime-model/analysis/crash/faulting_load.h"

namespace objc_isa::crash {

void explainObjectFault(const CrashRecord& record, Site site, const FaultingLoad& load, const Runtime* runtime,
                        Diagnosis& diagnosis);

}  // namespace objc_isa::crash
