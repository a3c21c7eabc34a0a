// The options that every command takes.
#pragma once

#include "commands/framework/command.h"

namespace objc_isa {

struct SharedOptions {
  TargetOptions target;
  std::optional<size_t> thread;
  Format format = Format::Text;

  // What the arguments say is laid over what is here.
  OrError<void> take(const Arguments& arguments, bool isShell);
};

std::span<const Parameter> sharedParameters(bool isShell);
// The command's own, then the shared ones that mean something to it.
std::vector<Parameter> parametersOf(const Command& command, bool isShell);

}  // namespace objc_isa
