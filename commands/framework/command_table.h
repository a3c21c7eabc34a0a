#pragma once

#include "commands/framework/command.h"

// Every command and its job, in the order that help lists them. Each is defined in the file of its name.
#define OBJC_ISA_COMMANDS(ROW)    \
  ROW(Objects, kObjectCommand)    \
  ROW(Objects, kRegistersCommand) \
  ROW(Objects, kKindCommand)      \
  ROW(Objects, kDecodeCommand)    \
  ROW(Sends, kDispatchCommand)    \
  ROW(Sends, kStepCommand)        \
  ROW(Sends, kBreakCommand)       \
  ROW(Sends, kMethodsCommand)     \
  ROW(Sends, kSendersCommand)     \
  ROW(Sends, kThreadsCommand)     \
  ROW(Sends, kCacheCommand)       \
  ROW(Sends, kSwizzlesCommand)    \
  ROW(Classes, kClassCommand)     \
  ROW(Classes, kClassesCommand)   \
  ROW(Classes, kChainCommand)     \
  ROW(Classes, kProtocolCommand)  \
  ROW(Classes, kVerifyCommand)    \
  ROW(Leaks, kLeaksCommand)       \
  ROW(Leaks, kHeapCommand)        \
  ROW(Leaks, kInstancesCommand)   \
  ROW(Leaks, kRefsCommand)        \
  ROW(Leaks, kCyclesCommand)      \
  ROW(Crashes, kCrashCommand)     \
  ROW(Crashes, kBacktraceCommand) \
  ROW(Crashes, kPoolsCommand)     \
  ROW(Files, kSummaryCommand)     \
  ROW(Files, kInfoCommand)        \
  ROW(Files, kDumpCommand)        \
  ROW(Files, kCaptureCommand)     \
  ROW(Setup, kDoctorCommand)      \
  ROW(Setup, kSetCommand)         \
  ROW(Setup, kBatchCommand)       \
  ROW(Setup, kInstallLldbCommand) \
  ROW(Setup, kGenerateCommand)

namespace objc_isa {

#define OBJC_ISA_DECLARE(job, command) extern const Command command;
OBJC_ISA_COMMANDS(OBJC_ISA_DECLARE)
#undef OBJC_ISA_DECLARE

extern const char* const kProductVersion;
constexpr const char* kProductSummary = "Read Apple's Objective-C runtime out of memory, without running any code.";

struct ListedCommand {
  std::string_view job;
  const Command* command;
};

// Those that the shell has, or else those that a debugger has.
std::vector<ListedCommand> commandTable(bool isShell);
const Command* findCommand(std::string_view name);

}  // namespace objc_isa
