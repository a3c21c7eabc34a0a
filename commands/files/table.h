#pragma once

#include <array>

#include "commands/framework/command.h"

namespace objc_isa {

extern const Command kDumpCommand, kSummaryCommand;

inline constexpr std::array kFileCommands{&kDumpCommand, &kSummaryCommand};

}  // namespace objc_isa
