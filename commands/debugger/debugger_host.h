// One command inside a debugger, however the debugger is reached.
#pragma once

#include <cstdio>

#include "commands/framework/completion.h"
#include "runtime-model/process/sources/live_source.h"

namespace objc_isa {

struct Console {
  bool isTerminal = false;
  // LLDB's settings, which hold only on a terminal.
  bool usesColour = false;
  size_t width = 0;
  // Where the debugger is going to print the answer. Null if anything else may become of it, such as a script's
  // reading it. Asked only for a long one.
  std::function<std::FILE*()> resultFile;
};

struct DebuggerAnswer {
  std::string output;  // Empty if it has been printed.
  std::string error;
};

// Never throws: an exception that escaped would abort LLDB.
DebuggerAnswer runInDebugger(Debugger& debugger, DebuggerMemo& memo, const Console& console,
                             const std::vector<std::string>& words);

std::vector<Completion> completeInDebugger(Debugger& debugger, DebuggerMemo& memo, std::span<const std::string> words);

}  // namespace objc_isa
