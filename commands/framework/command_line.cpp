#include "commands/framework/command_line.h"

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "commands/framework/command_table.h"
#include "commands/framework/operands.h"
#include "commands/framework/shell_words.h"

namespace objc_isa {
namespace {

bool takesValue(std::string_view word) {
  return word == "-t" || word == "--target" || word == "--images" || word == "--variant" || word == "--objc4" ||
         word == "--thread" || word == "--arch";
}

// The first word that is neither an option nor an option's value.
std::vector<std::string>::const_iterator firstOperand(const std::vector<std::string>& words) {
  auto word = words.begin();
  while (word != words.end() && word->starts_with('-')) word += takesValue(*word) && word + 1 != words.end() ? 2 : 1;
  return word;
}

// -[Son speak] arrives as two words unless it was quoted, and would be taken for an option.
void protectMethodName(std::vector<std::string>& words) {
  const auto first = std::ranges::find_if(
      words, [](const std::string& word) { return word.starts_with("-[") || word.starts_with("+["); });
  if (first == words.end() || std::find(words.begin(), first, "--") != first) return;
  const auto last = first->ends_with(']') || first + 1 == words.end() ? first + 1 : first + 2;
  std::string name = fmt::format("{}", fmt::join(first, last, " "));
  words.erase(first, last);
  words.insert(words.end(), {"--", std::move(name)});
}

// With no command, one file is summarized or its crash explained, and several are crash reports. Before a command, a
// file is its target. A word with a dot or a slash is a file even if it is missing.
void placeLeadingFile(std::vector<std::string>& words) {
  const auto word = firstOperand(words);
  if (word == words.end() || findCommand(*word) != nullptr || *word == "help") return;
  std::error_code error;
  if (word->find_first_of("./") == std::string::npos && !std::filesystem::exists(*word, error)) return;
  const std::vector<std::string> rest(word + 1, words.cend());
  if (const auto next = firstOperand(rest); next == rest.end()) {
    words.insert(word, {"summary", "--or-crash", "-t"});
  } else {
    words.insert(word, findCommand(*next) != nullptr ? "-t" : "crash");
  }
}

// `objc-isa verify app.core`: with no other target, a last word that is the path of a file can only be that.
void takeLastFileAsTarget(const Command& command, std::vector<std::string>& words) {
  const auto isTarget = [](const std::string& word) { return word.starts_with("-t") || word.starts_with("--target"); };
  const bool takesFiles =
      &command == &kCrashCommand || &command == &kCaptureCommand || command.place == Command::Place::ShellWithoutTarget;
  if (takesFiles || std::ranges::any_of(words, isTarget)) return;
  auto last = words.end();
  while (last != words.begin() && *(last - 1) == "--json") --last;
  if (last == words.begin()) return;
  --last;
  if (last != words.begin() && (last - 1)->starts_with('-') && *(last - 1) != "--json") return;
  if (std::error_code error; last->find_first_of("./") != std::string::npos && std::filesystem::exists(*last, error))
    words.insert(last, "-t");
}

OptionDescription describeOption(const CLI::Option& option) {
  OptionDescription description{
      {}, option.get_expected_max() == 0 ? "" : option.get_type_name(), option.get_description()};
  for (const std::string& name : option.get_snames()) description.names.push_back("-" + name);
  for (const std::string& name : option.get_lnames()) description.names.push_back("--" + name);
  if (description.names.empty()) description.names.push_back(option.get_name());
  return description;
}

}  // namespace

struct CommandLine::Parser {
  Parser(const Command& command, bool isShell)
      : app(std::string(command.summary), fmt::format("objc-isa {}", command.name)), arguments(command.parameters) {
    for (const Parameter& parameter : command.parameters) own.push_back(add(parameter));
    using Kind = Parameter::Kind;
    if (isShell)
      target = add({Kind::Option, "-t,--target", "A core, a Mach-O file, a bundle or a shared cache", "PATH"});
    if (isShell) arch = add({Kind::Option, "--arch", "The slice of a universal file", "NAME"});
    if (isShell) thread = add({Kind::Option, "--thread", "Whose registers $x0 and the like are, from 1", "NUMBER"});
    images = add({Kind::Option, "--images", "Where to find binaries and shared caches, by UUID; repeatable", "PATH"})
                 ->take_all();
    variant = add({Kind::Option, "--variant", "Override the detected CPU and platform: " + variantNames(", "), "NAME"});
    version = add({Kind::Option, "--objc4", "Override the detected runtime version, such as 818.2", "VERSION"});
    json = add({Kind::Flag, "--json", "Answer with one line of JSON"});
    if (isShell && command.place == Command::Place::ShellWithoutTarget) {
      for (CLI::Option* hidden : {target, arch, thread, images, variant, version}) hidden->group("");
    }
    app.footer(fmt::format("Example:\n  objc-isa {}", command.example));
  }

  CLI::Option* add(const Parameter& parameter) {
    const std::string name(parameter.name);
    const std::string help(parameter.help);
    if (parameter.kind == Parameter::Kind::Flag) return app.add_flag(name, help);
    if (parameter.kind == Parameter::Kind::Repeated)
      return app.add_option(name, help)->expected(0, -1)->allow_extra_args();
    return app.add_option(name, help)
        ->type_name(std::string(parameter.valueName))
        ->required(parameter.kind == Parameter::Kind::Required);
  }

  static const std::string* given(const CLI::Option* option) {
    return option != nullptr && option->count() != 0 ? &option->results().back() : nullptr;
  }

  OrError<void> collect(CommonOptions& options) {
    for (size_t index = 0; index < own.size(); ++index) arguments.set(index, own[index]->results());
    if (given(json) != nullptr) options.format = Format::Json;
    if (const std::string* path = given(target)) options.target.path = expandHome(*path);
    if (const std::string* name = given(arch)) options.target.arch = *name;
    for (const std::string& path : images->results()) options.target.images.push_back(expandHome(path));
    if (const std::string* number = given(thread)) {
      options.thread = parseDigits(*number);
      if (!options.thread) return Error::badInput("--thread {}: it is a thread's number", *number);
    }
    Overrides& overrides = options.target.overrides;
    if (const std::string* name = given(variant)) {
      overrides.variant = parseVariant(*name);
      if (!overrides.variant) return Error::badInput("--variant {}: it is one of {}", *name, variantNames(", "));
    }
    if (const std::string* text = given(version)) {
      overrides.version = Version::parse(*text);
      if (!overrides.version) return Error::badInput("--objc4 {}: it is a version, such as 818.2", *text);
    }
    return {};
  }

  CLI::App app;
  Arguments arguments;
  std::vector<CLI::Option*> own;
  CLI::Option* target = nullptr;
  CLI::Option* arch = nullptr;
  CLI::Option* thread = nullptr;
  CLI::Option* images = nullptr;
  CLI::Option* variant = nullptr;
  CLI::Option* version = nullptr;
  CLI::Option* json = nullptr;
};

CommandLine::CommandLine(const Host& host) : isShell_(host.isShell()) {}
CommandLine::~CommandLine() = default;

CommandLine::Parser& CommandLine::parserFor(const Command& command) {
  std::unique_ptr<Parser>& parser = parsers_[&command];
  if (!parser) parser = std::make_unique<Parser>(command, isShell_);
  return *parser;
}

std::string CommandLine::helpFor(const Command& command) { return parserFor(command).app.help(); }

std::vector<CommandDescription> CommandLine::describe() {
  std::vector<CommandDescription> descriptions;
  for (const Command* command : commandTable()) {
    if (!isShell_ && command->isShellOnly()) continue;
    const Parser& parser = parserFor(*command);
    const std::string help = helpFor(*command);
    CommandDescription& description = descriptions.emplace_back();
    description.name = command->name;
    description.summary = command->summary;
    description.example = command->example;
    description.usage = help.substr(help.find("objc-isa " + description.name));
    for (const CLI::Option* option : parser.app.get_options()) {
      const bool isOwn = std::ranges::find(parser.own, option) != parser.own.end();
      auto& own = option->get_positional() ? description.operands : description.ownOptions;
      (isOwn ? own : description.commonOptions).push_back(describeOption(*option));
    }
  }
  return descriptions;
}

std::string CommandLine::overview() const {
  std::string text = fmt::format("{}\nUsage: objc-isa COMMAND [ARGUMENTS]{} [--json]\n{}\nCommands:\n", kProductSummary,
                                 isShell_ ? " -t TARGET" : "", isShell_ ? "       objc-isa FILE\n" : "");
  for (const Command* command : commandTable()) {
    if (isShell_ || !command->isShellOnly()) text += fmt::format("  {:14}{}\n", command->name, command->summary);
  }
  return text +
         "\nAn operand is an address, a class name or a register ('$x0', '$arg1').\n"
         "`objc-isa COMMAND --help` has the options and an example.\n";
}

OrError<std::variant<CommandLine::Call, CommandLine::Help>> CommandLine::answerWithoutCommand(
    const std::vector<std::string>& words) {
  using Answer = std::variant<Call, Help>;
  const auto has = [&](std::string_view word) { return std::ranges::find(words, word) != words.end(); };
  const auto operand = firstOperand(words);
  if (has("--version")) return Answer(Help{fmt::format("objc-isa {}\n", kProductVersion)});
  if (operand == words.end()) {
    if (words.empty() || has("--help") || has("-h")) return Answer(Help{overview()});
    return Error::badInput("name a command; `objc-isa --help` lists them");
  }
  if (*operand == "help") {
    const Command* topic = operand + 1 == words.end() ? nullptr : findCommand(*(operand + 1));
    return Answer(Help{topic != nullptr ? helpFor(*topic) : overview()});
  }
  std::vector<std::string_view> names;
  for (const Command* command : commandTable()) names.push_back(command->name);
  const std::string message = notFoundAmong("command", *operand, names).message;
  return Error::badInput("{}{}", message, message.ends_with('?') ? "" : "; `objc-isa --help` lists them");
}

OrError<std::variant<CommandLine::Call, CommandLine::Help>> CommandLine::parse(std::vector<std::string> words,
                                                                               CommonOptions& options) {
  using Answer = std::variant<Call, Help>;
  // A wrong usage is to be answered in JSON too.
  if (std::ranges::find(words, "--json") != words.end()) options.format = Format::Json;
  if (isShell_) placeLeadingFile(words);
  const auto name = firstOperand(words);
  const Command* command = name == words.end() ? nullptr : findCommand(*name);
  if (command == nullptr) return answerWithoutCommand(words);
  words.erase(name);
  if (isShell_ && options.target.path.empty()) takeLastFileAsTarget(*command, words);
  protectMethodName(words);

  Parser& parser = parserFor(*command);
  std::ranges::reverse(words);
  try {
    parser.app.parse(std::move(words));
  } catch (const CLI::CallForHelp&) {
    return Answer(Help{parser.app.help()});
  } catch (const CLI::ParseError& error) {
    return Error::badInput("{}: {}; see `objc-isa {} --help`", command->name, error.what(), command->name);
  }
  TRY(parser.collect(options));
  return Answer(Call{command, &parser.arguments});
}

}  // namespace objc_isa
