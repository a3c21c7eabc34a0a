#pragma once

#include "commands/crash/inputs.h"
#include "commands/output/reply.h"

namespace objc_isa::crash {

std::string_view nameOf(Cause cause);
void writeAnswer(Reply& reply, const Answer& answer);

}  // namespace objc_isa::crash
