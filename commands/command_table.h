#pragma once

#include "commands/framework/command.h"

namespace objc_isa {

constexpr const char* kProductSummary = "Read Apple's Objective-C runtime out of memory, without running any code.";

// In the order that help lists them.
std::span<const Command* const> commandTable();
const Command* findCommand(std::string_view name);

// Each is defined in the file of its name.
extern const Command kCacheCommand, kChainCommand, kClassCommand, kClassesCommand, kDecodeCommand, kDispatchCommand,
    kInfoCommand, kKindCommand, kObjectCommand, kProtocolCommand, kVerifyCommand;

}  // namespace objc_isa
