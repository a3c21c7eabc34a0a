// A thread's stack, by its chain of frame records, which every Apple ABI keeps.
#pragma once

#include "decoder/reports/record.h"
#include "runtime-model/objc/runtime.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa::crash {

struct StackFrame {
  Symbol code;
  Address end;  // Of its part of the stack. Nil if it has none, or that is not known.
};

// The newest first. Empty if the thread has no registers.
std::vector<StackFrame> backtrace(const Runtime& runtime, const Thread& thread, size_t limit);

Frame frameOf(const Symbol& symbol);

}  // namespace objc_isa::crash
