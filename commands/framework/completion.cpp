#include "commands/framework/completion.h"

#include <map>

#include "commands/framework/command_table.h"
#include "commands/framework/shared_options.h"
#include "commands/framework/shell_words.h"
#include "commands/output/escape.h"
#include "decoder/swift/swift_name.h"
#include "runtime-model/objc/class_index.h"

namespace objc_isa {
namespace {

constexpr size_t kMostCompletions = 1000;

// A line that is not finished, and so cannot be parsed.
struct TypedSoFar {
  const Command* command = nullptr;
  std::vector<Parameter> parameters;
  std::vector<std::string> operands;
  const Parameter* option = nullptr;  // That waits for its value.
  TargetOptions target;

  TypedSoFar(std::span<const std::string> words, bool isShell) {
    parameters.assign(sharedParameters(isShell).begin(), sharedParameters(isShell).end());
    for (const std::string& word : words) {
      if (option != nullptr) {
        if (std::exchange(option, nullptr)->name == "-t,--target") target.path = expandHome(word);
      } else if (word.starts_with('-') && !isMethodName(word)) {
        option = optionWithValue(parameters, word);
      } else if (command != nullptr) {
        operands.push_back(word);
      } else if (command = findCommand(word); command != nullptr) {
        parameters = parametersOf(*command, isShell);
      } else {
        target.path = expandHome(word);
      }
    }
  }
};

// A Tab must not read a hundred thousand classes over a cable, so the shared cache's are left out there.
std::vector<std::string> classNamesIn(const Runtime& runtime) {
  const ClassIndex& index = runtime.classes();
  std::vector<std::string> names;
  for (const ListedClass& listed : (runtime.process().source().info().isRemote ? index.local() : index.all()).classes)
    names.push_back(readableName(listed.name));
  return names;
}

std::vector<std::string> valuesFor(const Parameter& parameter, const TypedSoFar& line, Host& host) {
  if (parameter.type != ValueType::Object && parameter.type != ValueType::Receiver) return parameter.choices();
  Session session(host);
  session.use(line.target);
  const auto runtime = session.runtime();
  return runtime ? classNamesIn(**runtime) : std::vector<std::string>();
}

}  // namespace

std::vector<Completion> complete(Host& host, std::span<const std::string> words) {
  const std::string& typed = words.back();
  const TypedSoFar line(words.first(words.size() - 1), host.isShell());
  std::map<std::string, std::string_view> found;
  const auto offer = [&](const std::vector<std::string>& candidates, std::string_view help) {
    for (const std::string& word : candidates) {
      if (!word.empty() && word.starts_with(typed) && isPrintableAscii(word)) found.emplace(word, help);
    }
  };
  if (line.option != nullptr) {
    offer(valuesFor(*line.option, line, host), "");
  } else if (typed.starts_with('-')) {
    for (const Parameter& parameter : line.parameters) offer(parameter.spellings(), parameter.help);
  } else if (line.command == nullptr) {
    for (const auto& [job, command] : commandTable(host.isShell()))
      offer({std::string(command->name)}, command->summary);
  } else if (const Parameter* parameter = operandAt(line.parameters, line.operands.size())) {
    offer(valuesFor(*parameter, line, host), "");
  }
  std::vector<Completion> completions;
  for (const auto& [word, help] : found) {
    if (completions.size() < kMostCompletions) completions.push_back({word, help});
  }
  return completions;
}

std::vector<Completion> completeLine(Host& host, std::string_view line) {
  // One more letter makes a last word even after a space, and a quote may still be open.
  for (const char* ending : {"?", "?'", "?\""}) {
    auto words = splitShellWords(std::string(line) + ending);
    if (!words || words->size() < 2) continue;
    if (words->back().ends_with('?')) words->back().pop_back();
    return complete(host, std::span(*words).subspan(1));
  }
  return {};
}

}  // namespace objc_isa
