#include "commands/debugger/debugger_host.h"

#include "commands/framework/command_table.h"
#include "commands/framework/interpreter.h"
#include "commands/output/escape.h"
#include "decoder/arch/registers.h"
#include "decoder/swift/swift_name.h"
#include "runtime-model/objc/class_index.h"

namespace objc_isa {
namespace {

constexpr size_t kMostCompletions = 1000;

class DebuggerHost final : public Host {
public:
  DebuggerHost(Debugger* debugger, DebuggerMemo& memo, Console console)
      : debugger_(debugger),
        memo_(memo),
        screen_(console.screen),
        state_(debugger != nullptr ? debugger->state() : DebuggerState{}),
        meter_(console.display, [debugger](std::string_view text) { debugger->showStatus(text); }) {}

  bool isShell() const override { return false; }
  bool hasOwnTarget() const override { return state_.process != DebuggerState::Process::None; }
  Debugger* debugger() override { return debugger_; }
  Screen screen() const override { return screen_; }
  void writeOutput(std::string_view text) override { answer_.output += text; }
  void writeError(std::string_view message) override { answer_.error = message; }

  // A core is read directly where it can be: LLDB does not say what a partial one lacks, or fill its gaps.
  OrError<std::unique_ptr<Process>> openOwnTarget(const FileOptions& options) override {
    if (!hasOwnTarget()) return Error::badInput("there is no process: run or attach to one, or open a core");
    if (state_.process == DebuggerState::Process::Running)
      return Error::badInput("the process is running: stop it first");
    const ProgressListener listener = std::bind_front(&Host::progress, this);
    if (state_.coreFile.empty())
      return Process::open(TRY(openLiveSource(*debugger_, state_, memo_.atStop)), options, listener);
    auto core = TRY(Process::open(state_.coreFile, options, listener));
    TRY(checkIsDebuggersCore(core->source(), *debugger_, state_, memo_));
    return core;
  }

  std::optional<OrError<uint64_t>> frameValue(std::string_view operand) override {
    if (operand.starts_with('$')) {
      // On a core, LLDB 19 does not know arm64's arg1.
      const auto cpu = cpuOfTriple(state_.triple);
      const std::string_view name = operand.substr(1);
      if (const auto value = debugger_->registerValue({}, cpu ? canonicalRegister(*cpu, name) : name)) return *value;
      return Error::badInput("the selected frame has no register {}, or has lost its value", operand);
    }
    if (const auto value = debugger_->variableValue(operand)) return *value;
    if (operand == "self" || operand == "_cmd" || operand.find("->") != std::string_view::npos ||
        operand.find_first_of("[*&( ") != std::string_view::npos) {
      return Error::notFound("the selected frame has no variable {}; objc-isa never evaluates an expression", operand);
    }
    return std::nullopt;
  }

  void progress(std::string_view task, uint64_t done, uint64_t total) override {
    // Asking may be a trip down a pipe.
    const auto now = std::chrono::steady_clock::now();
    if (now < nextPoll_) return;
    nextPoll_ = now + std::chrono::milliseconds(10);
    if (debugger_->isInterrupted()) throw Interrupted();
    meter_.update(task, done, total);
  }

  DebuggerAnswer run(std::vector<std::string> words) {
    try {
      Interpreter(*this).run(std::move(words));
    } catch (const std::exception& error) {
      answer_ = {"", error.what()};
    }
    meter_.clear();
    return std::move(answer_);
  }

private:
  Debugger* debugger_;
  DebuggerMemo& memo_;
  Screen screen_;
  DebuggerState state_;
  ProgressMeter meter_;
  std::chrono::steady_clock::time_point nextPoll_;
  DebuggerAnswer answer_;
};

// A Tab must not read a hundred thousand classes over a cable, so the shared cache's are left out there.
std::vector<std::string> namesStartingWith(const Runtime& runtime, std::string_view prefix) {
  const ClassIndex& index = runtime.classes();
  std::vector<std::string> names;
  for (const ListedClass& listed : (runtime.process().source().info().isRemote ? index.local() : index.all()).classes) {
    std::string name = readableName(listed.name);
    if (!name.empty() && name.starts_with(prefix) && isPrintableAscii(name)) names.push_back(std::move(name));
  }
  std::ranges::sort(names);
  names.resize(std::min(names.size(), kMostCompletions));
  return names;
}

}  // namespace

Console consoleFor(bool isTerminal, bool usesColour, size_t width) {
  if (!isTerminal) return {{}, ProgressMeter::Display::Log};
  return {{usesColour ? Colour::On : Colour::Off, width}, ProgressMeter::Display::Terminal};
}

DebuggerAnswer runInDebugger(Debugger& debugger, DebuggerMemo& memo, Console console, std::vector<std::string> words) {
  try {
    return DebuggerHost(&debugger, memo, console).run(std::move(words));
  } catch (const std::exception& error) {
    return {"", error.what()};
  }
}

std::vector<std::string> completeClassName(Debugger& debugger, DebuggerMemo& memo, std::string_view prefix) {
  try {
    DebuggerHost host(&debugger, memo, {});
    Session session(host);
    const auto runtime = session.runtime();
    return runtime ? namesStartingWith(**runtime, prefix) : std::vector<std::string>();
  } catch (const std::exception&) {
    return {};
  }
}

std::vector<CommandDescription> describeCommands() {
  DebuggerMemo memo;
  const DebuggerHost host(nullptr, memo, {});
  std::vector<CommandDescription> commands = CommandLine(host).describe();
  commands.push_back({"help", "List the commands, or explain one", "", "objc-isa help [COMMAND]", {}, {}, {}});
  return commands;
}

}  // namespace objc_isa
