#include "commands/debugger/debugger_host.h"

#include "commands/debugger/variables.h"
#include "commands/framework/interpreter.h"
#include "commands/framework/progress_meter.h"
#include "decoder/arch/registers.h"

namespace objc_isa {
namespace {

// A first piece of this size is most likely one of many.
constexpr size_t kLongOutput = size_t{1} << 16;

// LLDB splits a pasted <UIView: 0x104e08f30; layer = <CALayer: 0x600000c>> at its spaces.
std::vector<std::string> withDescriptionsJoined(const std::vector<std::string>& words) {
  std::vector<std::string> joined;
  ptrdiff_t depth = 0;
  for (const std::string& word : words) {
    const bool continues = depth > 0 && !word.starts_with("--");
    (continues ? joined.back().append(" ") : joined.emplace_back()).append(word);
    if (!continues) depth = 0;
    if (continues || word.starts_with('<')) depth += std::ranges::count(word, '<') - std::ranges::count(word, '>');
  }
  return joined;
}

class DebuggerHost final : public Host {
public:
  DebuggerHost(Debugger* debugger, DebuggerMemo& memo, Console console)
      : debugger_(debugger),
        memo_(memo),
        console_(std::move(console)),
        state_(debugger != nullptr ? debugger->state() : DebuggerState{}),
        meter_(console_.isTerminal ? ProgressMeter::Display::Terminal : ProgressMeter::Display::Log,
               [debugger](std::string_view text) { debugger->showStatus(text); }) {}

  bool isShell() const override { return false; }
  bool hasOwnTarget() const override { return state_.process != DebuggerState::Process::None; }
  std::vector<std::string>* usualImages() override { return &memo_.usualImages; }
  std::set<std::string>& notesSaid() override { return memo_.notesSaid; }
  Debugger* debugger() override { return debugger_; }
  void writeError(std::string_view message) override { answer_.error = message; }

  Screen screen() const override {
    return console_.isTerminal ? Screen{console_.usesColour ? Colour::On : Colour::Off, console_.width} : Screen();
  }

  void writeOutput(std::string_view text) override {
    if (file_ == nullptr && answer_.output.empty() && text.size() >= kLongOutput) file_ = console_.resultFile();
    if (file_ == nullptr) {
      answer_.output += text;
      return;
    }
    pollForInterrupt();
    meter_.clear();
    if (std::fwrite(text.data(), 1, text.size(), file_) != text.size() || std::fflush(file_) != 0)
      throw std::runtime_error("cannot write the output");
  }

  // A core is read directly where it can be: LLDB does not say what a partial one lacks, or fill its gaps.
  OrError<std::unique_ptr<Process>> openOwnTarget(const FileOptions& options) override {
    if (!state_.binary.empty() && state_.triple.find("-apple-") != std::string::npos) return openBinary(options);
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
    }
    if (state_.process == DebuggerState::Process::Stopped) {
      if (auto value = variableOperand(*debugger_, state_.triple, operand)) return value;
    }
    if (operand.starts_with('$'))
      return Error::badInput("the selected frame has no register or result {}, or has lost its value", operand);
    // Box<[Int]> is a class's name.
    if (operand.find('<') < operand.find_first_of("[*&(= ")) return std::nullopt;
    if (operand == "self" || operand.starts_with("self.") || operand == "_cmd" ||
        operand.find("->") != std::string_view::npos || operand.find_first_of("[*&(= ") != std::string_view::npos) {
      return Error::notFound("the selected frame has no variable {}; objc-isa never evaluates an expression", operand);
    }
    return std::nullopt;
  }

  void progress(std::string_view task, uint64_t done, uint64_t total) override {
    pollForInterrupt();
    // Completion has nowhere to show it.
    if (console_.resultFile) meter_.update(task, done, total);
  }

  DebuggerAnswer run(const std::vector<std::string>& words) {
    try {
      Interpreter(*this).run(withDescriptionsJoined(words));
    } catch (const std::exception& error) {
      answer_ = {"", error.what()};
    }
    meter_.clear();
    // LLDB puts this before the message, and folds nothing.
    constexpr std::string_view kPrefix = "error: ";
    if (!answer_.error.empty())
      answer_.error = folded(std::string(kPrefix) + answer_.error, screen().width).substr(kPrefix.size());
    return std::move(answer_);
  }

private:
  // Asking may be a trip down a pipe.
  void pollForInterrupt() {
    const auto now = std::chrono::steady_clock::now();
    if (now < nextPoll_) return;
    nextPoll_ = now + std::chrono::milliseconds(10);
    if (debugger_->isInterrupted()) throw Interrupted();
  }

  // The slice that LLDB chose, unless it has another name for that.
  OrError<std::unique_ptr<Process>> openBinary(const FileOptions& options) {
    FileOptions chosen = options;
    if (chosen.arch.empty()) chosen.arch = state_.triple.substr(0, state_.triple.find('-'));
    const auto listener = std::bind_front(&Host::progress, this);
    if (auto process = Process::open(state_.binary, chosen, listener)) return process;
    return Process::open(state_.binary, options, listener);
  }

  Debugger* debugger_;
  DebuggerMemo& memo_;
  Console console_;
  std::FILE* file_ = nullptr;
  DebuggerState state_;
  ProgressMeter meter_;
  std::chrono::steady_clock::time_point nextPoll_;
  DebuggerAnswer answer_;
};

}  // namespace

DebuggerAnswer runInDebugger(Debugger& debugger, DebuggerMemo& memo, const Console& console,
                             const std::vector<std::string>& words) {
  try {
    return DebuggerHost(&debugger, memo, console).run(words);
  } catch (const std::exception& error) {
    return {"", error.what()};
  }
}

std::vector<Completion> completeInDebugger(Debugger& debugger, DebuggerMemo& memo, std::span<const std::string> words) {
  try {
    DebuggerHost host(&debugger, memo, {});
    return complete(host, words);
  } catch (const std::exception&) {
    return {};
  }
}

}  // namespace objc_isa
