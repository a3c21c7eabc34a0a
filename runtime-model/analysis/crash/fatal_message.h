// A crash that the runtime announced.
#pragma once

#include "runtime-model/analysis/crash/diagnosis.h"

namespace objc_isa::crash {

// `runtime` is null for a report.
void explainFatalMessage(const FatalMessage& message, const CrashRecord& record, const Runtime* runtime,
                         Diagnosis& diagnosis);

// The message that the stacks imply, where the report has lost its text.
std::optional<FatalMessage> impliedMessage(const CrashRecord& record);

// Makes libobjc's warning of a class in two images the verdict, if there is no other or it explains the other.
void heedDuplicates(const CrashRecord& record, Diagnosis& diagnosis);

}  // namespace objc_isa::crash
