#include "commands/framework/help.h"

#include "commands/framework/command_table.h"
#include "commands/framework/shared_options.h"

namespace objc_isa {
namespace {

// LLDB folds any longer line again.
constexpr size_t kHelpWidth = 78;

std::string helpSection(std::string_view title, std::span<const Parameter> parameters) {
  std::string section;
  Buffer buffer([&](std::string_view piece) { section += piece; });
  TextWriter text(buffer, {Colour::Off, kHelpWidth});
  Table table;
  for (const Parameter& parameter : parameters) table.add({parameter.synopsis(), parameter.explanation()});
  table.writeSection(text, title);
  buffer.flush();
  return section;
}

std::string usageOf(const Command& command, bool isShell) {
  std::string text = fmt::format("objc-isa {}", command.name);
  for (const Parameter& each : command.parameters) {
    if (each.kind == Parameter::Kind::Required) text += fmt::format(" {}", each.name);
    if (each.kind == Parameter::Kind::Optional) text += fmt::format(" [{}]", each.name);
    if (each.kind == Parameter::Kind::Repeated) text += fmt::format(" [{}...]", each.name);
  }
  const std::vector<Parameter> all = parametersOf(command, isShell);
  return fmt::format("{} [OPTIONS]\n{}{}\nExample\n  objc-isa {}\n", text, helpSection("Arguments", command.parameters),
                     helpSection("Shared options", std::span(all).subspan(command.parameters.size())), command.example);
}

}  // namespace

std::string overview(bool isShell) {
  std::string text = fmt::format("{}\nUsage: objc-isa COMMAND [ARGUMENTS]{} [--json]\n{}", kProductSummary,
                                 isShell ? " -t TARGET" : "", isShell ? "       objc-isa FILE\n" : "");
  for (std::string_view last; const auto& [job, command] : commandTable(isShell)) {
    if (std::exchange(last, job) != job) text += fmt::format("\n{}\n", job);
    text += fmt::format("  {:14}{}\n", command->name, command->summary);
  }
  return text +
         "\nAn operand is an address, a class name or a register ('$x0', '$arg1').\n"
         "`objc-isa COMMAND --help` has the options and an example.\n";
}

std::string jobsInBrief() {
  std::string text;
  for (std::string_view last; const auto& [job, command] : commandTable(false))
    text.append(std::exchange(last, job) == job ? ", " : fmt::format("\n  {:9}", job)).append(command->name);
  return text;
}

std::vector<DebuggerCommand> debuggerCommands() {
  std::vector<DebuggerCommand> commands{{"help", "List the commands, or explain one", "objc-isa help [COMMAND]", {}}};
  for (const auto& [job, command] : commandTable(false)) {
    commands.push_back({std::string(command->name), std::string(command->summary), usageOf(*command, false),
                        parametersOf(*command, false)});
  }
  return commands;
}

std::string helpFor(const Command& command, bool isShell) {
  return fmt::format("{}\nUsage: {}", command.summary, usageOf(command, isShell));
}

}  // namespace objc_isa
