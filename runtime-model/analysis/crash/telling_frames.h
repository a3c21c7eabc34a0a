// Frames whose names give a cause away, or point to the code at fault.
#pragma once

#include "runtime-model/analysis/crash/diagnosis.h"

namespace objc_isa::crash {

// Replaces or adds to a verdict that rests on the registers and the messages.
void heedTellingFrames(const CrashRecord& record, bool hasMemory, Diagnosis& diagnosis);

// Whether the top of the stack is a few frames over and over.
bool isRecursing(const CrashRecord& record);

}  // namespace objc_isa::crash
