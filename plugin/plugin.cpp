// Registers the command table with LLDB.
#include <lldb/API/SBCommandInterpreter.h>
#include <lldb/API/SBCommandReturnObject.h>

#include "commands/debugger/debugger_host.h"
#include "commands/framework/command_table.h"
#include "commands/framework/help.h"
#include "lldb_console.h"
#include "lldb_debugger.h"

namespace objc_isa {
namespace {

class Subcommand final : public lldb::SBCommandPluginInterface {
public:
  Subcommand(std::string name, std::shared_ptr<DebuggerMemo> memo) : name_(std::move(name)), memo_(std::move(memo)) {}

  bool DoExecute(lldb::SBDebugger debugger, char** arguments, lldb::SBCommandReturnObject& result) override {
    std::vector<std::string> words{name_};
    for (; arguments != nullptr && *arguments != nullptr; ++arguments) words.emplace_back(*arguments);
    LldbDebugger lldb(debugger);
    const DebuggerAnswer answer = runInDebugger(lldb, *memo_, consoleOf(debugger, result), words);
    lldb.announceStop();
    if (!answer.output.empty()) result.PutCString(answer.output.c_str());
    result.SetStatus(lldb::eReturnStatusSuccessFinishResult);
    if (!answer.error.empty()) result.SetError(answer.error.c_str());
    return result.Succeeded();
  }

private:
  std::string name_;
  std::shared_ptr<DebuggerMemo> memo_;
};

bool registerCommands(lldb::SBDebugger& debugger) {
  lldb::SBCommandInterpreter interpreter = debugger.GetCommandInterpreter();
  lldb::SBCommand root = interpreter.AddMultiwordCommand("objc-isa", kProductSummary);
  root.SetHelpLong(jobsInBrief().c_str());
  const auto memo = std::make_shared<DebuggerMemo>();
  for (const DebuggerCommand& command : debuggerCommands()) {
    // LLDB takes ownership. It folds the long help to the terminal, but not the syntax.
    const size_t end = command.usage.find('\n');
    root.AddCommand(command.name.c_str(), new Subcommand(command.name, memo), command.summary.c_str(),
                    command.usage.substr(0, end).c_str())
        .SetHelpLong(command.usage.substr(end + 1).c_str());
  }
  if (!interpreter.CommandExists("isa") && !interpreter.AliasExists("isa") && !interpreter.UserCommandExists("isa")) {
    lldb::SBCommandReturnObject ignored;
    interpreter.HandleCommand("command alias isa objc-isa", ignored);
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
