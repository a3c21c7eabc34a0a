// What differs between the shell and LLDB.
#pragma once

#include <filesystem>
#include <memory>
#include <set>

#include "commands/output/text_writer.h"
#include "runtime-model/process/process.h"
#include "runtime-model/process/sources/debugger.h"

namespace objc_isa {

class Host {
public:
  Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  virtual ~Host() = default;

  // A shell names its target with -t, and has `batch`. A debugger has a target of its own.
  virtual bool isShell() const = 0;
  virtual bool hasOwnTarget() const { return false; }
  // What `set` keeps from one command to the next. Null in a shell.
  virtual std::vector<std::string>* usualImages() { return nullptr; }
  // Those that are said once, and have been.
  virtual std::set<std::string>& notesSaid() { return notesSaid_; }
  virtual std::filesystem::path programPath() const { return {}; }
  virtual Debugger* debugger() { return nullptr; }
  virtual OrError<std::unique_ptr<Process>> openOwnTarget(const FileOptions& /*options*/) {
    return Error::badInput("this command needs a target: add -t TARGET");
  }
  // A register or a variable path in the debugger's selected frame. Nothing if it is neither.
  virtual std::optional<OrError<uint64_t>> frameValue(std::string_view /*operand*/) { return std::nullopt; }

  // Throws Interrupted if the user has pressed Ctrl-C.
  virtual void progress(std::string_view /*task*/, uint64_t /*done*/, uint64_t /*total*/) {}

  virtual Screen screen() const = 0;
  virtual void writeOutput(std::string_view text) = 0;
  // One line, already escaped.
  virtual void writeError(std::string_view message) = 0;
  // For `batch`: the next piece of standard input, waiting if need be. Empty at its end.
  virtual std::string_view readInput() { return {}; }

private:
  std::set<std::string> notesSaid_;
};

}  // namespace objc_isa
