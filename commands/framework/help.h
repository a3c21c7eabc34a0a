#pragma once

#include "commands/framework/command.h"

namespace objc_isa {

// Every command, by job.
std::string overview(bool isShell);
// A line of names for each job, for a debugger that lists the commands itself, by name.
std::string jobsInBrief();

// A command as a debugger registers it.
struct DebuggerCommand {
  std::string name, summary;
  std::string usage;  // Its first line is the syntax.
  std::vector<Parameter> parameters;
};
std::vector<DebuggerCommand> debuggerCommands();

std::string helpFor(const Command& command, bool isShell);
// A shell must be given a target, and a debugger has its own.
std::string exampleOf(const Command& command, bool isShell);

}  // namespace objc_isa
