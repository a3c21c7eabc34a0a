#pragma once

#include <array>

#include "commands/framework/command.h"

namespace objc_isa {

extern const Command kCrashCommand;

inline constexpr std::array kCrashCommands{&kCrashCommand};

}  // namespace objc_isa
