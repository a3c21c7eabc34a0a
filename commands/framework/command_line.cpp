#include "commands/framework/command_line.h"

#include <CLI/CLI.hpp>

#include "commands/framework/command_table.h"
#include "commands/framework/help.h"
#include "commands/framework/operands.h"
#include "commands/framework/shell_words.h"
#include "decoder/objc/near_names.h"

namespace objc_isa {
namespace {

using Words = std::vector<std::string>;

// Before the command is known, an option has a value if it has one for any.
bool hasValue(std::string_view option) {
  return optionWithValue(sharedParameters(true), option) != nullptr ||
         std::ranges::any_of(commandTable(true), [&](const ListedCommand& row) {
           return optionWithValue(row.command->parameters, option) != nullptr;
         });
}

Words::const_iterator firstOperand(Words::const_iterator word, Words::const_iterator end) {
  for (; word != end && word->starts_with('-'); ++word) {
    if (word + 1 != end && hasValue(*word)) ++word;
  }
  return word;
}

bool isOnDisk(const std::string& word) {
  std::error_code error;
  return std::filesystem::exists(expandHome(word), error);
}

// A word with a dot or a slash is taken for a file that is missing, where it can be nothing else.
bool mayBeFile(const std::string& word) { return word.find_first_of("./") != std::string::npos || isOnDisk(word); }

// With no command, one file is summarized or its crash explained, and several are crash reports. Before a command, a
// file is its target.
void placeLeadingFile(Words& words) {
  const auto word = firstOperand(words.cbegin(), words.cend());
  if (word == words.end() || findCommand(*word) != nullptr || *word == "help" || !mayBeFile(*word)) return;
  if (const auto next = firstOperand(word + 1, words.cend()); next == words.end()) {
    words.insert(word, {"summary", "--or-crash", "-t"});
  } else {
    words.insert(word, findCommand(*next) != nullptr ? "-t" : "crash");
  }
}

Error noSuchOption(std::string_view typed, std::span<const Parameter> parameters) {
  Words spellings;
  for (const Parameter& each : parameters) spellings.push_back(each.isOperand() ? "" : each.spellings().back());
  const Words near = nearNames(typed, {spellings.begin(), spellings.end()});
  return Error::badInput("there is no option {}{}", typed, near.empty() ? "" : " (did you mean " + near.front() + "?)");
}

// From the words that no option took. -[Son speak] arrives as two of them unless it was quoted.
OrError<Words> operandsAmong(Words rest, std::span<const Parameter> parameters) {
  Words operands;
  bool isLiteral = false;
  for (auto word = rest.begin(); word != rest.end(); ++word) {
    if (*word == "--" && !std::exchange(isLiteral, true)) continue;
    const bool isMethod = isMethodName(*word);
    if (!isLiteral && !isMethod && word->size() > 1 && word->starts_with('-')) return noSuchOption(*word, parameters);
    std::string& operand = operands.emplace_back(std::move(*word));
    if (isMethod && operand.find(' ') == std::string::npos && word + 1 != rest.end()) operand += " " + *++word;
  }
  return operands;
}

}  // namespace

class CommandLine::Parser {
public:
  Parser(const Command& command, bool isShell)
      : command_(command), isShell_(isShell), parameters_(parametersOf(command, isShell)), arguments_(parameters_) {
    app_.allow_extras()->set_help_flag();
    for (const Parameter& parameter : parameters_) options_.push_back(parameter.isOperand() ? nullptr : add(parameter));
  }

  OrError<std::variant<Call, Help>> parse(Words words, SharedOptions& options) {
    Words rest = TRY(takeOptions(std::move(words)));
    if (arguments_["-h,--help"]) return {Help{helpFor(command_, isShell_)}};
    if (command_.takesTarget()) TRY(options.take(arguments_, isShell_));
    Words operands = TRY(operandsAmong(std::move(rest), parameters_));
    if (isShell_ && options.target.path.empty() && command_.takesTarget() && !operands.empty()) {
      if (const auto target = targetAmong(operands); target != operands.end()) {
        options.target.path = expandHome(*target);
        operands.erase(target);
      }
    }
    TRY(setOperands(operands));
    return {Call{&command_, &arguments_}};
  }

private:
  CLI::Option* add(const Parameter& parameter) {
    const std::string name(parameter.name);
    if (parameter.kind == Parameter::Kind::Flag) return app_.add_flag(name);
    CLI::Option* option = app_.add_option(name)->type_name(std::string(parameter.valueName));
    return parameter.kind == Parameter::Kind::RepeatedOption ? option->take_all() : option;
  }

  // Gives the other words. Most lines of a batch have no option, and are spared the parser.
  OrError<Words> takeOptions(Words words) {
    const bool hasOption = std::ranges::any_of(words, [](const std::string& word) { return word.starts_with('-'); });
    try {
      if (hasOption) app_.parse(Words(words.rbegin(), words.rend()));
    } catch (const CLI::ParseError& error) {
      return Error::badInput("{}", error.what());
    }
    for (size_t index = 0; index < options_.size(); ++index) {
      if (options_[index] != nullptr)
        TRY(arguments_.set(index, hasOption ? options_[index]->results() : std::span<const std::string>()));
    }
    return hasOption ? app_.remaining() : std::move(words);
  }

  // `objc-isa verify app.core`: a last or first operand that is a file is the target, unless a path belongs there.
  Words::const_iterator targetAmong(const Words& operands) const {
    for (const auto word : {operands.end() - 1, operands.begin()}) {
      const Parameter* parameter = operandAt(parameters_, word - operands.begin());
      if (parameter == nullptr ? mayBeFile(*word) : parameter->type != ValueType::Path && isOnDisk(*word)) return word;
    }
    return operands.end();
  }

  OrError<void> setOperands(std::span<const std::string> operands) {
    for (size_t index = 0; index < parameters_.size(); ++index) {
      const Parameter& parameter = parameters_[index];
      if (!parameter.isOperand()) continue;
      if (operands.empty() && parameter.kind == Parameter::Kind::Required)
        return Error::badInput("{} is required", parameter.name);
      const size_t count = parameter.kind == Parameter::Kind::Repeated || operands.empty() ? operands.size() : 1;
      TRY(arguments_.set(index, operands.first(count)));
      operands = operands.subspan(count);
    }
    if (!operands.empty()) return Error::badInput("{} was not expected", operands.front());
    return {};
  }

  const Command& command_;
  bool isShell_;
  std::vector<Parameter> parameters_;
  Arguments arguments_;
  CLI::App app_;
  std::vector<CLI::Option*> options_;  // For each parameter; null for an operand.
};

CommandLine::CommandLine(const Host& host) : isShell_(host.isShell()) {}
CommandLine::~CommandLine() = default;

OrError<std::variant<CommandLine::Call, CommandLine::Help>> CommandLine::answerWithoutCommand(
    const Words& words) const {
  const auto has = [&](std::string_view word) { return std::ranges::find(words, word) != words.end(); };
  const auto operand = firstOperand(words.begin(), words.end());
  if (has("--version")) return {Help{fmt::format("objc-isa {}\n", kProductVersion)}};
  if (operand == words.end()) {
    if (words.empty() || has("--help") || has("-h")) return {Help{overview(isShell_)}};
    return Error::badInput("name a command; `objc-isa --help` lists them");
  }
  if (*operand == "help") {
    const Command* topic = operand + 1 == words.end() ? nullptr : findCommand(*(operand + 1));
    return {Help{topic != nullptr ? helpFor(*topic, isShell_) : overview(isShell_)}};
  }
  std::vector<std::string_view> names;
  for (const ListedCommand& row : commandTable(isShell_)) names.push_back(row.command->name);
  const std::string message = notFoundAmong("command", *operand, names).message;
  return Error::badInput("{}{}", message, message.ends_with('?') ? "" : "; `objc-isa --help` lists them");
}

OrError<std::variant<CommandLine::Call, CommandLine::Help>> CommandLine::parse(Words words, SharedOptions& options) {
  // Before anything can fail, since a wrong usage is to be answered in JSON too.
  if (std::ranges::find(words, "--json") != words.end()) options.format = Format::Json;
  if (isShell_) placeLeadingFile(words);
  auto name = firstOperand(words.cbegin(), words.cend());
  if (name != words.end() && (name->starts_with("0x") || name->starts_with('$'))) name = words.insert(name, "object");
  const Command* command = name == words.end() ? nullptr : findCommand(*name);
  if (command == nullptr) return answerWithoutCommand(words);
  words.erase(name);

  std::unique_ptr<Parser>& parser = parsers_[command];
  if (!parser) parser = std::make_unique<Parser>(*command, isShell_);
  auto parsed = parser->parse(std::move(words), options);
  if (parsed) return parsed;
  return Error::badInput("{0}: {1}; see `objc-isa {0} --help`", command->name, parsed.failure().message);
}

}  // namespace objc_isa
