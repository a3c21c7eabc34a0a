// The second way into LLDB, for one that refuses native plugins: plugin/objc_isa.py starts the CLI
// with --serve-debugger, sends it the user's words, and answers its questions about the process.
#pragma once

#include "commands/debugger/pipe_channel.h"

namespace objc_isa {

// Until the input ends.
void serveDebugger(PipeChannel& channel);

}  // namespace objc_isa
