// One definition of a command gives its parsing, its help and its answer, in the shell and in LLDB.
#pragma once

#include <span>

#include "commands/framework/session.h"
#include "commands/output/reply.h"

namespace objc_isa {

// The exit status.
enum class Status : uint8_t { Answered = 0, Negative = 1, BadInput = 2 };

struct Parameter {
  enum class Kind : uint8_t { Required, Optional, Flag, Option };

  Kind kind;
  std::string_view name;  // "RECEIVER", "--super"
  std::string_view help;
  std::string_view valueName = {};  // NOLINT(readability-redundant-member-init): lets a table leave it out.
};

class Arguments {
public:
  explicit Arguments(std::span<const Parameter> parameters) : parameters_(parameters), values_(parameters.size()) {}

  // Absent if it was not given. A flag that was given is empty.
  const std::optional<std::string>& operator[](std::string_view name) const {
    return values_.at(
        static_cast<size_t>(std::ranges::find(parameters_, name, &Parameter::name) - parameters_.begin()));
  }
  std::string_view required(std::string_view name) const {
    const std::optional<std::string>& value = (*this)[name];
    return value ? *value : std::string_view();
  }
  std::span<std::optional<std::string>> values() { return values_; }

private:
  std::span<const Parameter> parameters_;
  std::vector<std::optional<std::string>> values_;
};

struct Invocation {
  Session& session;
  const Arguments& arguments;
  Reply& reply;
  std::optional<size_t> thread;  // Of a core, from 1.
};

struct Command {
  std::string_view name;
  std::string_view summary;
  std::string_view example;
  std::span<const Parameter> parameters;
  // Null for `batch`, which is the interpreter's own loop.
  OrError<Status> (*run)(const Invocation&);

  bool isShellOnly() const { return run == nullptr; }
};

}  // namespace objc_isa
