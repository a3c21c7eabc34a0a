#include <sys/ioctl.h>
#include <unistd.h>
#ifdef __APPLE__
#include <mach-o/dyld.h>
#endif

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <system_error>

#include "commands/debugger/pipe_server.h"
#include "commands/framework/completion.h"
#include "commands/framework/interpreter.h"
#include "commands/framework/progress_meter.h"

namespace objc_isa {
namespace {

Screen screenAt(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return {};
  const char* off = std::getenv("NO_COLOR");  // NOLINT(concurrency-mt-unsafe): never set by us.
  return {off == nullptr || *off == '\0' ? Colour::On : Colour::Off, size.ws_col};
}

class Shell final : public Host {
public:
  bool isShell() const override { return true; }

  std::filesystem::path programPath() const override {
#ifdef __APPLE__
    std::array<char, 4096> path{};
    auto size = static_cast<uint32_t>(path.size());
    _NSGetExecutablePath(path.data(), &size);
    return std::filesystem::canonical(path.data());
#else
    return std::filesystem::canonical("/proc/self/exe");
#endif
  }

  Screen screen() const override { return screenAt(STDOUT_FILENO); }

  void progress(std::string_view task, uint64_t done, uint64_t total) override { meter_.update(task, done, total); }

  void writeOutput(std::string_view text) override {
    meter_.clear();
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
      // As when `head` has had enough. This is reached only if the parent ignores SIGPIPE.
      if (errno == EPIPE) std::_Exit(0);
      throw std::system_error(errno, std::generic_category(), "cannot write the output");
    }
  }

  void writeError(std::string_view message) override {
    meter_.clear();
    fmt::print(stderr, "{}\n", folded(fmt::format("objc-isa: {}", message), screenAt(STDERR_FILENO).width));
  }

  std::string_view readInput() override {
    if (input_.empty() && isatty(STDIN_FILENO) != 0) fmt::print(stderr, "Paste or type the input; Ctrl-D ends it.\n");
    input_.resize(size_t{1} << 16);
    const ssize_t size = ::read(STDIN_FILENO, input_.data(), input_.size());
    if (size < 0) throw std::system_error(errno, std::generic_category(), "cannot read the input");
    return {input_.data(), static_cast<size_t>(size)};
  }

private:
  std::string input_;
  ProgressMeter meter_{isatty(STDERR_FILENO) != 0 ? ProgressMeter::Display::Terminal : ProgressMeter::Display::None,
                       [](std::string_view text) { fmt::print(stderr, "{}", text); }};
};

}  // namespace
}  // namespace objc_isa

int main(int argc, char** argv) {
  try {
    if (argc == 2 && std::string_view(argv[1]) == "--serve-debugger") {
      objc_isa::PipeChannel channel(stdin, stdout);
      objc_isa::serveDebugger(channel);
      return 0;
    }
    objc_isa::Shell shell;
    if (argc == 3 && std::string_view(argv[1]) == "--complete") {
      for (const auto& [word, help] : objc_isa::completeLine(shell, argv[2]))
        fmt::print("{}{}{}\n", word, help.empty() ? "" : "\t", help);
      return 0;
    }
    objc_isa::Interpreter interpreter(shell);
    // Unlike a return, this does not free the target piece by piece.
    std::exit(static_cast<int>(interpreter.run({argv + 1, argv + argc})));  // NOLINT(concurrency-mt-unsafe)
  } catch (const std::exception& error) {
    std::fprintf(stderr, "objc-isa: %s\n", error.what());  // NOLINT(cert-err33-c): there is nowhere else to report to.
    return static_cast<int>(objc_isa::Status::BadInput);
  }
}
