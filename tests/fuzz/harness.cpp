#include "harness.h"

#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "commands/framework/interpreter.h"

namespace objc_isa::fuzz {
namespace {

class SilentShell final : public Host {
public:
  explicit SilentShell(std::string_view input) : input_(input) {}

  bool isShell() const override { return true; }
  Screen screen() const override { return {Colour::Off, 80}; }
  void writeError(std::string_view message) override { writeOutput(message); }
  std::string_view readInput() override { return std::exchange(input_, {}); }

  void writeOutput(std::string_view text) override {
    if (std::ranges::any_of(text, [](unsigned char byte) { return (byte < ' ' && byte != '\n') || byte == 0x7f; }))
      std::abort();
  }

private:
  std::string_view input_;
};

struct Scratch {
  Scratch() { std::filesystem::create_directories(path); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::filesystem::path path = std::filesystem::temp_directory_path() / fmt::format("objc-isa-fuzz-{}", getpid());
};

}  // namespace

const std::filesystem::path& scratchFolder() {
  static const Scratch scratch;
  return scratch.path;
}

std::filesystem::path fixture(std::string_view folder) { return std::filesystem::path(OBJC_ISA_FIXTURES) / folder; }

void writeFile(const std::filesystem::path& path, Bytes bytes) {
  std::ofstream(path, std::ios::binary) << asText(bytes);
}

void runCommand(std::vector<std::string> words, std::string_view input) {
  SilentShell shell(input);
  Interpreter(shell).run(std::move(words));
}

void runOneOf(const std::filesystem::path& target, std::string_view commands, uint8_t choice) {
  for (auto skipped = choice / 2 % std::ranges::count(commands, '\n'); skipped > 0; --skipped)
    commands.remove_prefix(commands.find('\n') + 1);
  std::vector<std::string> words{"batch", "-t", target.string()};
  if (choice % 2 != 0) words.emplace_back("--json");
  runCommand(std::move(words), commands.substr(0, commands.find('\n')));
}

}  // namespace objc_isa::fuzz
