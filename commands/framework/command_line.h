// Words to a command and its arguments. This is the only code that sees CLI11, or its exceptions.
#pragma once

#include <map>
#include <variant>

#include "commands/framework/command.h"
#include "commands/framework/description.h"

namespace objc_isa {

struct CommonOptions {
  TargetOptions target;
  std::optional<size_t> thread;
  Format format = Format::Text;
};

class CommandLine {
public:
  struct Call {
    const Command* command;
    const Arguments* arguments;  // Valid until the next parse.
  };
  struct Help {
    std::string text;
  };

  explicit CommandLine(const Host& host);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  // What the words say is laid over `options`.
  OrError<std::variant<Call, Help>> parse(std::vector<std::string> words, CommonOptions& options);
  std::vector<CommandDescription> describe();

private:
  struct Parser;

  std::string helpFor(const Command& command);
  Parser& parserFor(const Command& command);
  OrError<std::variant<Call, Help>> answerWithoutCommand(const std::vector<std::string>& words);
  std::string overview() const;

  bool isShell_;
  // A parser is slow to build, and `batch` uses the same few again and again.
  std::map<const Command*, std::unique_ptr<Parser>> parsers_;
};

}  // namespace objc_isa
