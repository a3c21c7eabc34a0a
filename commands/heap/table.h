#pragma once

#include <array>

#include "commands/framework/command.h"

namespace objc_isa {

inline constexpr std::array<const Command*, 0> kHeapCommands{};

}  // namespace objc_isa
