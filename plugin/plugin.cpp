// Registers the command table with LLDB.
#include <lldb/API/SBCommandInterpreter.h>
#include <lldb/API/SBCommandReturnObject.h>

#include "commands/command_table.h"
#include "commands/framework/debugger_host.h"
#include "commands/framework/interpreter.h"
#include "lldb_debugger.h"

namespace objc_isa {
namespace {

class PluginHost final : public DebuggerHost {
public:
  PluginHost(Debugger& debugger, Colour colour) : DebuggerHost(debugger), colour_(colour) {}

  Colour colour() const override { return colour_; }
  void writeOutput(std::string_view text) override { output_ += text; }
  void writeError(std::string_view message) override { error_ = message; }

  void deliver(lldb::SBCommandReturnObject& result) const {
    if (!output_.empty()) result.PutCString(output_.c_str());
    result.SetStatus(lldb::eReturnStatusSuccessFinishResult);
    if (!error_.empty()) result.SetError(error_.c_str());
  }

private:
  Colour colour_;
  std::string output_;
  std::string error_;
};

class Subcommand final : public lldb::SBCommandPluginInterface {
public:
  explicit Subcommand(std::string_view name) : name_(name) {}

  bool DoExecute(lldb::SBDebugger debugger, char** arguments, lldb::SBCommandReturnObject& result) override {
    // An exception that escaped would abort LLDB.
    try {
      std::vector<std::string> words{name_};
      for (; arguments != nullptr && *arguments != nullptr; ++arguments) words.emplace_back(*arguments);
      LldbDebugger lldb(debugger);
      PluginHost host(lldb, debugger.GetUseColor() ? Colour::On : Colour::Off);
      Interpreter(host).run(std::move(words));
      host.deliver(result);
    } catch (const std::exception& error) {
      result.SetError(error.what());
    }
    return result.Succeeded();
  }

private:
  std::string name_;
};

bool registerCommands(lldb::SBDebugger& debugger) {
  LldbDebugger lldb(debugger);
  const PluginHost host(lldb, Colour::Off);
  CommandLine commandLine(host);
  lldb::SBCommand root = debugger.GetCommandInterpreter().AddMultiwordCommand("objc-isa", kProductSummary);
  for (const Command* command : commandTable()) {
    if (command->isShellOnly()) continue;
    const std::string name(command->name);
    // LLDB takes ownership, and prints the last argument after "Syntax: ".
    const std::string help = commandLine.helpFor(*command);
    root.AddCommand(name.c_str(), new Subcommand(name), std::string(command->summary).c_str(),
                    help.substr(help.find("objc-isa " + name)).c_str());
  }
  return root.IsValid();
}

}  // namespace
}  // namespace objc_isa

namespace lldb {

// LLDB looks for exactly this.
// NOLINTNEXTLINE(readability-identifier-naming,performance-unnecessary-value-param,misc-use-internal-linkage)
__attribute__((visibility("default"))) bool PluginInitialize(SBDebugger debugger) {
  try {
    return objc_isa::registerCommands(debugger);
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace lldb
