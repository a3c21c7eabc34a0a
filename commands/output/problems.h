#pragma once

#include "commands/output/reply.h"
#include "runtime-model/analysis/verify/verify.h"

namespace objc_isa {

// The problems, causes first and each with the class's words, and notes on what could not be checked.
void writeProblems(Reply& reply, const Runtime& runtime, const Verification& verification);
void writeWarnings(Reply& reply, const Process& process, std::string_view key, const std::vector<Problem>& warnings);

}  // namespace objc_isa
