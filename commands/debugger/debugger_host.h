// One command inside a debugger, however the debugger is reached.
#pragma once

#include "commands/framework/completion.h"
#include "commands/framework/progress_meter.h"
#include "commands/output/text_writer.h"
#include "runtime-model/process/sources/live_source.h"

namespace objc_isa {

struct Console {
  Screen screen;
  ProgressMeter::Display display = ProgressMeter::Display::None;
};

// From LLDB's settings. They say nothing of whether its output is a terminal at all.
Console consoleFor(bool isTerminal, bool usesColour, size_t width);

struct DebuggerAnswer {
  std::string output;
  std::string error;
};

// Never throws: an exception that escaped would abort LLDB.
DebuggerAnswer runInDebugger(Debugger& debugger, DebuggerMemo& memo, Console console,
                             const std::vector<std::string>& words);

std::vector<Completion> completeInDebugger(Debugger& debugger, DebuggerMemo& memo, std::span<const std::string> words);

}  // namespace objc_isa
