#pragma once

#include "commands/framework/command.h"

namespace objc_isa {

// The one that --thread names, or else the debugger's, the one that crashed, or the first.
OrError<const Thread*> threadInQuestion(const Invocation& call);

}  // namespace objc_isa
