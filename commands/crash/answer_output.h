#pragma once

#include "commands/crash/inputs.h"
#include "commands/output/reply.h"

namespace objc_isa::crash {

std::string_view nameOf(Cause cause);
// In JSON, the first is the answer, and the rest are its `more_reports`.
void writeAnswers(Reply& reply, const Answers& answers);

}  // namespace objc_isa::crash
