#include "commands/debugger/variables.h"

#include <algorithm>
#include <array>

#include "decoder/arch/variant.h"

namespace objc_isa {
namespace {

// Newer LLDBs take arithmetic and even assignment where a path is wanted.
bool isVariablePath(std::string_view text) {
  for (size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("->")) {
      ++at;
    } else if (std::string_view("=+-/%^|~<>(){},;'\" \t\n").find(text[at]) != std::string_view::npos) {
      return false;
    }
  }
  return !text.empty();
}

class VariableReader {
public:
  VariableReader(Debugger& debugger, std::string_view triple, std::string_view operand)
      : debugger_(debugger),
        variant_{cpuOfTriple(triple).value_or(Cpu::Arm64)},
        isApple_(triple.find("-apple-") != std::string_view::npos),
        operand_(operand) {}

  OrError<uint64_t> wordOf(const Variable& variable) const {
    switch (variable.form) {
    case Variable::Form::Word: return variable.word;
    case Variable::Form::Indirect: return read(variable.word, variant_.wordSize());
    case Variable::Form::Weak: return weakTarget(variable.word);
    case Variable::Form::Existential:
      if (variable.metadata == 0) return uint64_t{0};
      if (isClassKind(TRY(read(variable.metadata, variant_.wordSize())))) return variable.word;
      break;
    case Variable::Form::Value: break;
    }
    return Error::badInput("{} holds a value, not an instance of a class", operand_);
  }

private:
  // A class starts with its isa, where other metadata has a small number. The two here wrap Objective-C's classes and
  // Core Foundation's.
  static bool isClassKind(uint64_t kind) { return kind == 0 || kind > 0x7ff || kind == 0x305 || kind == 0x203; }

  // Swift's own objects are reached through a side table, which outlives them. Beside Objective-C, such a word is
  // marked.
  OrError<uint64_t> weakTarget(uint64_t word) const {
    constexpr uint64_t kDeinitBegun = uint64_t{1} << 32;
    const uint64_t nativeMarker = variant_.cpu == Cpu::X86_64 ? 2 : 1;
    const uint64_t marker = isApple_ ? nativeMarker : 0;
    if (word == 0 || (word & 0x8000000000000003) != marker) return word;
    const uint64_t counts = TRY(read(word - marker + (uint64_t{2} * variant_.wordSize()), 8));
    return (counts & kDeinitBegun) != 0 ? uint64_t{0} : TRY(read(word - marker, variant_.wordSize()));
  }

  OrError<uint64_t> read(uint64_t address, size_t size) const {
    std::array<uint8_t, 8> bytes{};
    if (debugger_.read(Address(address), std::span(bytes).first(size)) == size) return load<uint64_t>(bytes);
    return Error::notFound("{} leads to {}, which cannot be read", operand_, Address(address));
  }

  Debugger& debugger_;
  Variant variant_;
  bool isApple_;
  std::string_view operand_;
};

}  // namespace

std::optional<OrError<uint64_t>> variableOperand(Debugger& debugger, std::string_view triple,
                                                 std::string_view operand) {
  std::string path(operand);
  std::erase_if(path, [](char letter) { return letter == '?' || letter == '!'; });
  if (!isVariablePath(path)) return std::nullopt;
  const VariableReader reader(debugger, triple, operand);
  // LLDB would go on through a dead object. As in an optional chain, the whole path is then nil.
  for (size_t dot = path.find('.'); dot != std::string::npos; dot = path.find('.', dot + 1)) {
    const auto step = debugger.variable(path.substr(0, dot));
    if (!step || step->form != Variable::Form::Weak) continue;
    if (auto word = reader.wordOf(*step); !word || *word == 0) return word;
  }
  const auto variable = debugger.variable(path);
  return variable ? std::optional(reader.wordOf(*variable)) : std::nullopt;
}

}  // namespace objc_isa
