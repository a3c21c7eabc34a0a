// The man page, made from the command table, and the scripts by which a shell asks `objc-isa --complete LINE`.
#include <array>

#include "commands/framework/command_table.h"
#include "commands/framework/help.h"
#include "commands/framework/shared_options.h"

namespace objc_isa {
namespace {

// Outside quotes, bash replaces only what follows the last colon of a selector.
constexpr std::string_view kBashCompletion = R"(_objc_isa() {
  local line=${COMP_LINE:0:COMP_POINT} word help
  local typed=${line##* } quotes=${line//[^\'\"]}
  COMPREPLY=()
  while IFS=$'\t' read -r word help; do
    (( ${#quotes} % 2 )) || printf -v word %q "${word#"${typed%"${typed##*:}"}"}"
    COMPREPLY+=("$word")
  done < <("${1/#\~/$HOME}" --complete "$line" 2>/dev/null)
}
complete -o default -F _objc_isa objc-isa
)";

constexpr std::string_view kZshCompletion = R"zsh(#compdef objc-isa
local -a found=(${(f)"$(${~words[1]} --complete "${words[1,CURRENT-1]} ${(q)PREFIX}" 2>/dev/null)"})
found=(${found//:/\\:})
found=(${found/$'\t'/:})
_describe objc-isa found || _files
)zsh";

constexpr std::string_view kFishCompletion = R"(function __objc_isa_complete
  objc-isa --complete (commandline -cp | string collect) 2>/dev/null | string match -e ''
  or __fish_complete_path (commandline -ct)
end
complete -c objc-isa -f -a '(__objc_isa_complete)'
)";

std::string roff(std::string_view text) {
  std::string result = "\\&";
  for (const char each : text) result.append(each == '-' || each == '\\' ? "\\" : "") += each == '\\' ? 'e' : each;
  return result;
}

std::string manEntries(std::span<const Parameter> parameters) {
  std::string entries;
  for (const Parameter& each : parameters)
    entries += fmt::format(".TP\n.B {}\n{}\n", roff(each.synopsis()), roff(each.explanation()));
  return entries;
}

std::string manPage() {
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
  page += manEntries(sharedParameters(true));
  for (std::string_view last; const auto& [job, command] : commandTable(true)) {
    if (std::exchange(last, job) != job) page += fmt::format(".SH COMMANDS: {}\n", job);
    page += fmt::format(".SS {}\n{}.\n{}.PP\nExample:\n.B {}\n", roff(command->name), roff(command->summary),
                        manEntries(command->parameters), roff(exampleOf(*command, true)));
  }
  return page +
         ".SH EXIT STATUS\n0 if answered, even in part; 1 if there are problems, or the thing asked for does not "
         "exist;\n"
         "2 for wrong usage, or an input that cannot be opened.\n";
}

OrError<Status> runGenerate(const Invocation& call) {
  const std::string_view what = call.arguments.required("WHAT");
  if (what == "man") call.reply.document(manPage());
  if (what == "bash") call.reply.document(kBashCompletion);
  if (what == "zsh") call.reply.document(kZshCompletion);
  if (what == "fish") call.reply.document(kFishCompletion);
  return Status::Answered;
}

constexpr std::array kGenerateParameters{
    Parameter{Parameter::Kind::Required, "WHAT", "man, bash, zsh or fish", "man|bash|zsh|fish", ValueType::Choice, ""}};

}  // namespace

const Command kGenerateCommand{"generate",     "Print the man page, or a shell's completions",
                               "generate zsh", kGenerateParameters,
                               runGenerate,    Command::Place::ShellWithoutTarget};

}  // namespace objc_isa
