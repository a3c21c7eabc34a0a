#pragma once

#include <array>

#include "commands/framework/command.h"

namespace objc_isa {

extern const Command kHeapCommand, kInstancesCommand, kRefsCommand, kCyclesCommand, kPoolsCommand, kSwizzlesCommand;

inline constexpr std::array kHeapCommands{&kHeapCommand,   &kInstancesCommand, &kRefsCommand,
                                          &kCyclesCommand, &kPoolsCommand,     &kSwizzlesCommand};

}  // namespace objc_isa
