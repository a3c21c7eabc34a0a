// LLDB prints a result with two system calls a line, and has no call that says whether it is going to print one.
// So whoever else may want the result is ruled out here, and any doubt leaves the text to LLDB. objc_isa.py does the
// same. A file that is sourced silently cannot be told from any other, and its long answers are printed.
#include "lldb_console.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <lldb/API/SBFile.h>
#include <lldb/API/SBStructuredData.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <span>
#include <string_view>

namespace objc_isa {
namespace {

// A script or an IDE that wants the text has come in through another call of LLDB's API than the prompt's own loop.
bool isCalledByPrompt() {
  std::array<void*, 128> frames{};
  for (void* frame : std::span(frames).first(backtrace(frames.data(), frames.size()))) {
    Dl_info place{};
    const std::string_view name = dladdr(frame, &place) != 0 && place.dli_sname != nullptr ? place.dli_sname : "";
    if (name.starts_with("_ZN4lldb")) return name.starts_with("_ZN4lldb10SBDebugger21RunCommandInterpreter");
  }
  return false;
}

// A stop hook's result, or a breakpoint command's, is part of another, and so refuses a file of its own.
bool standsAlone(lldb::SBDebugger& debugger, lldb::SBCommandReturnObject copy) {
  copy.SetImmediateOutputFile(debugger.GetOutputFile());
  return copy.GetOutput(true) == nullptr;
}

// An LLDB that has no such setting always does.
bool keepsTranscript(lldb::SBDebugger& debugger) {
  return debugger.GetSetting("interpreter.save-transcript").GetBooleanValue(true);
}

}  // namespace

Console consoleOf(lldb::SBDebugger& debugger, const lldb::SBCommandReturnObject& result) {
  std::FILE* output = debugger.GetOutputFileHandle();
  const auto resultFile = [&debugger, &result, output] {
    const bool isOnlyPrinted =
        output == stdout && isCalledByPrompt() && standsAlone(debugger, result) && !keepsTranscript(debugger);
    return isOnlyPrinted ? output : nullptr;
  };
  return {output != nullptr && isatty(fileno(output)) != 0, debugger.GetUseColor(), debugger.GetTerminalWidth(),
          resultFile};
}

}  // namespace objc_isa
