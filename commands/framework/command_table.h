#pragma once

#include "commands/framework/command.h"

namespace objc_isa {

extern const char* const kProductVersion;
constexpr const char* kProductSummary = "Read Apple's Objective-C runtime out of memory, without running any code.";

// In the order that help lists them.
std::span<const Command* const> commandTable();
const Command* findCommand(std::string_view name);

// Each is defined in the file of its name.
extern const Command kCacheCommand, kCaptureCommand, kChainCommand, kClassCommand, kClassesCommand, kCrashCommand,
    kCyclesCommand, kDecodeCommand, kDispatchCommand, kDoctorCommand, kDumpCommand, kGenerateCommand, kHeapCommand,
    kInfoCommand, kInstallLldbCommand, kInstancesCommand, kKindCommand, kObjectCommand, kPoolsCommand, kProtocolCommand,
    kRefsCommand, kStepCommand, kSummaryCommand, kSwizzlesCommand, kVerifyCommand;

}  // namespace objc_isa
