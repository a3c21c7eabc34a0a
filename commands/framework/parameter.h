// What a command takes. Parsing, checking, help, the man page and completion all follow from it.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "decoder/support/result.h"

namespace objc_isa {

enum class ValueType : uint8_t {
  Text,
  Number,
  Choice,   // One of the words that the value's name has between bars: "bytes|count|name".
  Variant,  // A CPU and platform.
  Path,
  Object,    // An address, a register, a variable or a class's name.
  Receiver,  // The same, or -[Class selector].
  Selector,
};

struct Parameter {
  enum class Kind : uint8_t { Required, Optional, Repeated, Flag, Option, RepeatedOption };

  Kind kind;
  std::string_view name;  // "RECEIVER", "--super", "-o,--output"
  std::string_view help;
  std::string_view valueName;
  ValueType type;
  std::string_view fallback;  // The value if it is left out.

  static constexpr Parameter required(std::string_view name, ValueType type, std::string_view help) {
    return {Kind::Required, name, help, name, type, {}};
  }
  static constexpr Parameter optional(std::string_view name, ValueType type, std::string_view help) {
    return {Kind::Optional, name, help, name, type, {}};
  }
  static constexpr Parameter repeated(std::string_view name, ValueType type, std::string_view help) {
    return {Kind::Repeated, name, help, name, type, {}};
  }
  static constexpr Parameter flag(std::string_view name, std::string_view help) {
    return {Kind::Flag, name, help, {}, ValueType::Text, {}};
  }
  static constexpr Parameter option(std::string_view name, std::string_view valueName, ValueType type,
                                    std::string_view help, std::string_view fallback = {}) {
    return {Kind::Option, name, help, valueName, type, fallback};
  }
  static constexpr Parameter limit(std::string_view fallback) {
    return option("--limit", "NUMBER", ValueType::Number, "List at most this many, or all if 0", fallback);
  }

  bool isOperand() const { return !name.starts_with('-'); }
  // "-o" and "--output"
  std::vector<std::string> spellings() const;
  // Empty unless the type allows only a few values.
  std::vector<std::string> choices() const;
  // "-o, --output FILE"
  std::string synopsis() const;
  // The help, with the default.
  std::string explanation() const;
};

// Each gives null if there is none.
const Parameter* operandAt(std::span<const Parameter> parameters, size_t position);
const Parameter* optionWithValue(std::span<const Parameter> parameters, std::string_view spelling);

inline bool isMethodName(std::string_view word) { return word.starts_with("-[") || word.starts_with("+["); }

class Arguments {
public:
  explicit Arguments(std::span<const Parameter> parameters) : parameters_(parameters), values_(parameters.size()) {}

  // Whether the command takes it at all.
  bool has(std::string_view name) const { return std::ranges::count(parameters_, name, &Parameter::name) != 0; }
  // Absent if it was not given and has no default. A flag has some value if it was given.
  const std::optional<std::string>& operator[](std::string_view name) const { return valuesOf(name).last; }
  std::string_view required(std::string_view name) const {
    const std::optional<std::string>& value = (*this)[name];
    return value ? *value : std::string_view();
  }
  const std::vector<std::string>& repeated(std::string_view name) const { return valuesOf(name).all; }
  // 0 if it is absent.
  uint64_t number(std::string_view name) const;
  uint64_t limit() const { return number("--limit") == 0 ? UINT64_MAX : number("--limit"); }

  // Fails for a value that is not of the parameter's type.
  OrError<void> set(size_t index, std::span<const std::string> given);

private:
  struct Values {
    std::optional<std::string> last;
    std::vector<std::string> all;
  };

  const Values& valuesOf(std::string_view name) const;

  std::span<const Parameter> parameters_;
  std::vector<Values> values_;
};

}  // namespace objc_isa
