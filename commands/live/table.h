#pragma once

#include <array>

#include "commands/framework/command.h"

namespace objc_isa {

extern const Command kStepCommand, kCaptureCommand;

inline constexpr std::array kLiveCommands{&kStepCommand, &kCaptureCommand};

}  // namespace objc_isa
