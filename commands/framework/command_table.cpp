#include "commands/framework/command_table.h"

#include <array>

namespace objc_isa {
namespace {

constexpr Command kBatchCommand{"batch",
                                "Run one command a line from standard input, on one open target",
                                "batch -t app.core --json < questions.txt",
                                {},
                                nullptr,
                                Command::Place::Shell};

constexpr std::array kCommands{
    &kObjectCommand,      &kDispatchCommand, &kStepCommand,    &kCrashCommand, &kChainCommand,    &kClassCommand,
    &kClassesCommand,     &kProtocolCommand, &kCacheCommand,   &kKindCommand,  &kVerifyCommand,   &kHeapCommand,
    &kInstancesCommand,   &kRefsCommand,     &kCyclesCommand,  &kPoolsCommand, &kSwizzlesCommand, &kDumpCommand,
    &kDecodeCommand,      &kCaptureCommand,  &kSummaryCommand, &kInfoCommand,  &kDoctorCommand,   &kBatchCommand,
    &kInstallLldbCommand, &kGenerateCommand};

}  // namespace

const char* const kProductVersion = OBJC_ISA_VERSION;

std::span<const Command* const> commandTable() { return kCommands; }

const Command* findCommand(std::string_view name) {
  const auto found = std::ranges::find(kCommands, name, &Command::name);
  return found == kCommands.end() ? nullptr : *found;
}

}  // namespace objc_isa
