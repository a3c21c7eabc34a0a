// The man page and the shells' completions, made from the command table so that they cannot fall behind it.
#include <fmt/ranges.h>

#include "commands/framework/command_line.h"
#include "commands/framework/command_table.h"

namespace objc_isa {
namespace {

using Commands = std::vector<CommandDescription>;

std::string replacing(std::string_view text, char letter, std::string_view with) {
  std::string result;
  for (const char each : text) result += each == letter ? with : std::string_view(&each, 1);
  return result;
}

std::string roff(std::string_view text) { return "\\&" + replacing(replacing(text, '\\', "\\e"), '-', "\\-"); }
std::string shellQuoted(std::string_view text) { return "'" + replacing(text, '\'', "'\\''") + "'"; }
bool takesPath(const OptionDescription& option) {
  return option.valueName == "PATH" || option.valueName == "FILE" || option.valueName == "DIR";
}

std::string manPage(const Commands& commands) {
  const auto entry = [](const OptionDescription& option) {
    return fmt::format(".TP\n.B {} {}\n{}\n", roff(fmt::format("{}", fmt::join(option.names, ", "))),
                       roff(option.valueName), roff(option.help));
  };
  std::string page = fmt::format(R"(.TH OBJC-ISA 1 "" "objc-isa {}"
.SH NAME
objc\-isa \- {}
.SH SYNOPSIS
.B objc\-isa
.I COMMAND
[\fIARGUMENTS\fR] [\fB\-t\fR \fITARGET\fR] [\fB\-\-json\fR]
.br
.B objc\-isa
.I FILE
.SH DESCRIPTION
The commands are the same in LLDB, where the target is whatever LLDB has open.
An operand is an address, a class name, a register or, in LLDB, a variable path.
.SH OPTIONS
)",
                                 kProductVersion, roff(kProductSummary));
  for (const OptionDescription& option : commands.front().commonOptions) page += entry(option);
  page += ".SH COMMANDS\n";
  for (const CommandDescription& command : commands) {
    page += fmt::format(".SS {}\n{}.\n", roff(command.name), roff(command.summary));
    for (const auto* options : {&command.operands, &command.ownOptions}) {
      for (const OptionDescription& option : *options) page += entry(option);
    }
    page += fmt::format(".PP\nExample:\n.B {}\n", roff(fmt::format("objc-isa {}", command.example)));
  }
  return page +
         ".SH EXIT STATUS\n0 if answered, even in part; 1 if there are problems, or the thing asked for does not "
         "exist;\n"
         "2 for wrong usage, or an input that cannot be opened.\n";
}

std::string bashCompletion(const Commands& commands) {
  std::string cases;
  std::vector<std::string_view> names;
  for (const CommandDescription& command : commands) {
    std::vector<std::string> options;
    for (const OptionDescription& option : command.options())
      options.insert(options.end(), option.names.begin(), option.names.end());
    cases += fmt::format("      {}) words='{}'; [[ $typed == -* ]] || return; break ;;\n", command.name,
                         fmt::join(options, " "));
    names.push_back(command.name);
  }
  return fmt::format(R"(_objc_isa() {{
  local typed=${{COMP_WORDS[COMP_CWORD]}} words='{}' word
  case ${{COMP_WORDS[COMP_CWORD - 1]}} in
    --variant) COMPREPLY=($(compgen -W '{}' -- "$typed")); return ;;
    -t | --target | --images) return ;;
  esac
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case $word in
{}    esac
  done
  COMPREPLY=($(compgen -W "$words" -- "$typed"))
}}
complete -o default -F _objc_isa objc-isa
)",
                     fmt::join(names, " "), variantNames(" "), cases);
}

std::string zshCompletion(const Commands& commands) {
  std::string list;
  std::string cases;
  for (const CommandDescription& command : commands) {
    list += fmt::format("  {}\n", shellQuoted(fmt::format("{}:{}", command.name, command.summary)));
    cases += fmt::format("  {}) _arguments '*:operand:_files'", command.name);
    for (const OptionDescription& option : command.options()) {
      const std::string choices = option.names.back() == "--variant" ? fmt::format("({})", variantNames(" ")) : "";
      const std::string value = option.valueName.empty()
                                    ? ""
                                    : fmt::format(":{}:{}", option.valueName, takesPath(option) ? "_files" : choices);
      for (const std::string& name : option.names)
        cases += " " + shellQuoted(fmt::format("{}[{}]{}", name, replacing(option.help, ']', "\\]"), value));
    }
    cases += " ;;\n";
  }
  return fmt::format(R"(#compdef objc-isa
local -a commands=(
{})
if (( CURRENT == 2 )); then
  _describe command commands || _files
  return
fi
shift words
(( CURRENT-- ))
case $words[1] in
{}  *) _files ;;
esac
)",
                     list, cases);
}

std::string fishCompletion(const Commands& commands) {
  std::string script;
  for (const CommandDescription& command : commands) {
    script += fmt::format("complete -c objc-isa -n __fish_use_subcommand -a {} -d {}\n", command.name,
                          shellQuoted(command.summary));
    for (const OptionDescription& option : command.options()) {
      script += fmt::format("complete -c objc-isa -n '__fish_seen_subcommand_from {}' -d {}", command.name,
                            shellQuoted(option.help));
      for (const std::string& name : option.names)
        script += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      if (!option.valueName.empty()) script += takesPath(option) ? " -r" : " -x";
      script += option.names.back() == "--variant" ? fmt::format(" -a '{}'\n", variantNames(" ")) : "\n";
    }
  }
  return script;
}

OrError<Status> runGenerate(const Invocation& call) {
  const std::map<std::string_view, std::string (*)(const Commands&)> writers{
      {"man", manPage}, {"bash", bashCompletion}, {"zsh", zshCompletion}, {"fish", fishCompletion}};
  const auto writer = writers.find(call.arguments.required("WHAT"));
  if (writer == writers.end()) return Error::badInput("generate makes one of man, bash, zsh and fish");
  call.reply.document(writer->second(CommandLine(call.session.host()).describe()));
  return Status::Answered;
}

constexpr std::array kGenerateParameters{Parameter{Parameter::Kind::Required, "WHAT", "man, bash, zsh or fish"}};

}  // namespace

const Command kGenerateCommand{"generate",     "Print the man page, or a shell's completions",
                               "generate zsh", kGenerateParameters,
                               runGenerate,    Command::Place::ShellWithoutTarget};

}  // namespace objc_isa
