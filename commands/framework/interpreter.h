// Runs a command line for a front end: the one way in for the shell and for LLDB.
#pragma once

#include "commands/framework/command_line.h"

namespace objc_isa {

class Interpreter {
public:
  explicit Interpreter(Host& host);

  // The words after "objc-isa". All output has reached the host when this returns.
  Status run(std::vector<std::string> words);

private:
  enum class Context : bool { TopLevel, Batch };

  Status execute(std::vector<std::string> words, SharedOptions options, Context context);
  Status answer(const CommandLine::Call& call, const SharedOptions& options, Context context);
  Status runBatch(const SharedOptions& options);
  Status runLine(std::string_view line, const SharedOptions& options);
  Status abandon(const SourceFailure& failure);
  Status fail(const Error& error, Format format);

  Host& host_;
  Buffer buffer_;
  TextWriter text_;
  std::optional<JsonWriter> json_;  // Made anew after an answer that was broken off.
  CommandLine commandLine_;
  Session session_;
  Format format_ = Format::Text;
  bool isMidLine_ = false;
};

}  // namespace objc_isa
