#include "commands/command_table.h"

#include <array>

#include "commands/crash/table.h"
#include "commands/files/table.h"
#include "commands/heap/table.h"
#include "commands/live/table.h"

namespace objc_isa {
namespace {

constexpr Command kBatchCommand{"batch",
                                "Run one command a line from standard input, on one open target",
                                "batch -t app.core --json < questions.txt",
                                {},
                                nullptr,
                                Command::Place::Shell};

constexpr std::array kRuntimeCommands{&kObjectCommand, &kDispatchCommand, &kChainCommand,
                                      &kClassCommand,  &kClassesCommand,  &kProtocolCommand,
                                      &kCacheCommand,  &kKindCommand,     &kVerifyCommand};
constexpr std::array kGeneralCommands{&kDecodeCommand, &kInfoCommand, &kBatchCommand};

template <size_t... Sizes>
constexpr auto concatenate(const std::array<const Command*, Sizes>&... families) {
  std::array<const Command*, (Sizes + ...)> all{};
  auto next = all.begin();
  ((next = std::ranges::copy(families, next).out), ...);
  return all;
}

constexpr auto kCommands =
    concatenate(kRuntimeCommands, kCrashCommands, kHeapCommands, kFileCommands, kLiveCommands, kGeneralCommands);

}  // namespace

std::span<const Command* const> commandTable() { return kCommands; }

const Command* findCommand(std::string_view name) {
  const auto found = std::ranges::find(kCommands, name, &Command::name);
  return found == kCommands.end() ? nullptr : *found;
}

}  // namespace objc_isa
