// Words to a command and its arguments. This is the only code that sees CLI11, or its exceptions.
#pragma once

#include <map>
#include <variant>

#include "commands/framework/shared_options.h"

namespace objc_isa {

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
  OrError<std::variant<Call, Help>> parse(std::vector<std::string> words, SharedOptions& options);

private:
  class Parser;

  OrError<std::variant<Call, Help>> answerWithoutCommand(const std::vector<std::string>& words) const;

  bool isShell_;
  // A parser is slow to build, and `batch` uses the same few again and again.
  std::map<const Command*, std::unique_ptr<Parser>> parsers_;
};

}  // namespace objc_isa
