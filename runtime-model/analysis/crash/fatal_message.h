// A crash that the runtime announced.
#pragma once

#include "runtime-model/analysis/crash/diagnosis.h"

namespace objc_isa::crash {

void explainFatalMessage(const FatalMessage& message, Diagnosis& diagnosis);

// The kind of message that the stacks imply, where the report has lost its text.
std::optional<FatalMessage::Kind> impliedMessage(const CrashRecord& record);

}  // namespace objc_isa::crash
