#include "commands/framework/command_table.h"

#include <array>

namespace objc_isa {
namespace {

#define OBJC_ISA_LIST(job, command) ListedCommand{#job, &command},
constexpr std::array kCommands{OBJC_ISA_COMMANDS(OBJC_ISA_LIST)};
#undef OBJC_ISA_LIST

}  // namespace

const char* const kProductVersion = OBJC_ISA_VERSION;

const Command kBatchCommand{"batch",
                            "Run one command a line from standard input, on one open target",
                            "batch -t app.core --json < questions.txt",
                            {},
                            nullptr,
                            Command::Place::Shell};

std::vector<ListedCommand> commandTable(bool isShell) {
  std::vector<ListedCommand> rows(kCommands.begin(), kCommands.end());
  std::erase_if(rows, [&](const ListedCommand& row) { return !isShell && row.command->isShellOnly(); });
  return rows;
}

const Command* findCommand(std::string_view name) {
  const auto found = std::ranges::find(kCommands, name, [](const ListedCommand& row) { return row.command->name; });
  return found == kCommands.end() ? nullptr : found->command;
}

}  // namespace objc_isa
