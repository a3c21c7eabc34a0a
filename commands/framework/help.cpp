#include "commands/framework/help.h"

#include "commands/framework/command_table.h"
#include "commands/framework/shared_options.h"

namespace objc_isa {
namespace {

// LLDB folds each line of its own help under that line's start, so there an explanation needs a line to itself.
enum class HelpLayout : bool { Columns, Lines };

std::string helpSection(std::string_view title, std::span<const Parameter> parameters, HelpLayout layout) {
  size_t width = 0;
  for (const Parameter& parameter : parameters) width = std::max(width, parameter.synopsis().size());
  std::string section = parameters.empty() ? "" : fmt::format("\n{}\n", title);
  for (const Parameter& each : parameters) {
    section += layout == HelpLayout::Lines ? fmt::format("  {}\n      {}\n", each.synopsis(), each.explanation())
                                           : fmt::format("  {:{}}  {}\n", each.synopsis(), width, each.explanation());
  }
  return section;
}

std::string usageOf(const Command& command, bool isShell, HelpLayout layout) {
  std::string text = fmt::format("objc-isa {}", command.name);
  for (const Parameter& each : command.parameters) {
    if (each.kind == Parameter::Kind::Required) text += fmt::format(" {}", each.name);
    if (each.kind == Parameter::Kind::Optional) text += fmt::format(" [{}]", each.name);
    if (each.kind == Parameter::Kind::Repeated) text += fmt::format(" [{}...]", each.name);
  }
  const std::vector<Parameter> all = parametersOf(command, isShell);
  return fmt::format("{} [OPTIONS]\n{}{}\nExample\n  {}\n", text, helpSection("Arguments", command.parameters, layout),
                     helpSection("Shared options", std::span(all).subspan(command.parameters.size()), layout),
                     exampleOf(command, isShell));
}

}  // namespace

std::string exampleOf(const Command& command, bool isShell) {
  constexpr std::array<std::string_view, 5> kShownWithoutTarget{"crash", "decode", "break", "step", "set"};
  std::string example = fmt::format("objc-isa {}", command.example);
  if (const size_t target = example.find(" -t "); target != std::string::npos)
    return isShell ? example : example.erase(target, example.find(' ', target + 4) - target);
  const bool needsTarget =
      isShell && command.takesTarget() && std::ranges::count(kShownWithoutTarget, command.name) == 0;
  return needsTarget ? example + " -t MyApp.core" : example;
}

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
    commands.push_back({std::string(command->name), std::string(command->summary),
                        usageOf(*command, false, HelpLayout::Lines), parametersOf(*command, false)});
  }
  return commands;
}

std::string helpFor(const Command& command, bool isShell) {
  return fmt::format("{}\nUsage: {}", command.summary, usageOf(command, isShell, HelpLayout::Columns));
}

}  // namespace objc_isa
