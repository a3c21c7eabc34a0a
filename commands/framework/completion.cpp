#include "commands/framework/completion.h"

#include <map>

#include "commands/framework/command_table.h"
#include "commands/framework/shared_options.h"
#include "commands/framework/shell_words.h"
#include "commands/output/escape.h"
#include "decoder/support/number.h"
#include "decoder/swift/swift_name.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/members.h"
#include "runtime-model/objects/identity.h"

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

// What a class name or an address responds to, or with "-[" before a class name, what its instances do.
std::vector<std::string> selectorsOf(const Runtime& runtime, std::string_view receiver) {
  constexpr unsigned kMostSuperclasses = 64;
  const std::vector<Address> named = runtime.classes().named(receiver.substr(isMethodName(receiver) ? 2 : 0));
  const uint64_t word = named.empty() ? parseNumber(receiver).value_or(0) : named.front().value();
  Address address = receiver.starts_with('-') ? Address(word) : identify(runtime, word).classAddress;
  std::vector<std::string> selectors;
  for (unsigned depth = 0; address && depth < kMostSuperclasses; ++depth) {
    const auto cls = Class::read(runtime, address);
    if (!cls) break;
    for (const ListedMethod& row : methodsOf(*cls).rows) selectors.emplace_back(row.method.selector.value_or(""));
    address = cls->superclass();
  }
  return selectors;
}

// "-[Son" and "-[Son speak]"
std::vector<std::string> methodNamesIn(const Runtime& runtime, std::string_view typed) {
  const size_t space = typed.find(' ');
  const bool hasClass = space != std::string_view::npos;
  std::vector<std::string> names = hasClass ? selectorsOf(runtime, typed.substr(0, space)) : classNamesIn(runtime);
  for (std::string& name : names)
    name = fmt::format("{}{}{}", typed.substr(0, hasClass ? space + 1 : 2), name, hasClass ? "]" : "");
  return names;
}

std::vector<std::string> valuesFor(const Parameter& parameter, const TypedSoFar& line, std::string_view typed,
                                   Host& host) {
  const ValueType type = parameter.type;
  if (type != ValueType::Object && type != ValueType::Receiver && type != ValueType::Selector)
    return parameter.choices();
  Session session(host);
  session.use(line.target);
  const auto runtime = session.runtime();
  if (!runtime) return {};
  if (type != ValueType::Selector)
    return isMethodName(typed) ? methodNamesIn(**runtime, typed) : classNamesIn(**runtime);
  const std::string_view receiver = line.operands.empty() ? std::string_view() : line.operands.back();
  std::vector<std::string> selectors = selectorsOf(**runtime, receiver);
  for (std::string& selector : selectors) selector += isMethodName(receiver) ? "]" : "";
  return selectors;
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
    offer(valuesFor(*line.option, line, typed, host), "");
  } else if (typed.starts_with('-') && !isMethodName(typed)) {
    for (const Parameter& parameter : line.parameters) offer(parameter.spellings(), parameter.help);
  } else if (line.command == nullptr) {
    for (const auto& [job, command] : commandTable(host.isShell()))
      offer({std::string(command->name)}, command->summary);
  } else if (const Parameter* parameter = operandAt(line.parameters, line.operands.size())) {
    offer(valuesFor(*parameter, line, typed, host), "");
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
