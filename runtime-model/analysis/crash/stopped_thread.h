// The record of a thread in a core or a stopped process.
#pragma once

#include "decoder/reports/record.h"
#include "runtime-model/objc/runtime.h"

namespace objc_isa::crash {

// Counted from 0. Nothing if no thread has faulted, trapped or aborted.
std::optional<size_t> crashedThread(const Runtime& runtime);

CrashRecord recordOfThread(const Runtime& runtime, size_t thread);

}  // namespace objc_isa::crash
