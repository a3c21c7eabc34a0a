// One definition of a command gives its parsing, its help and its answer, in the shell and in LLDB.
#pragma once

#include <span>

#include "commands/framework/session.h"
#include "commands/output/reply.h"

namespace objc_isa {

// The exit status.
enum class Status : uint8_t { Answered = 0, Negative = 1, BadInput = 2 };

struct Parameter {
  enum class Kind : uint8_t { Required, Optional, Repeated, Flag, Option };

  Kind kind;
  std::string_view name;  // "RECEIVER", "--super"
  std::string_view help;
  std::string_view valueName = {};  // NOLINT(readability-redundant-member-init): lets a table leave it out.
};

class Arguments {
public:
  explicit Arguments(std::span<const Parameter> parameters) : parameters_(parameters), values_(parameters.size()) {}

  // Absent if it was not given. A flag has some value if it was.
  const std::optional<std::string>& operator[](std::string_view name) const {
    return values_.at(
        static_cast<size_t>(std::ranges::find(parameters_, name, &Parameter::name) - parameters_.begin()));
  }
  std::string_view required(std::string_view name) const {
    const std::optional<std::string>& value = (*this)[name];
    return value ? *value : std::string_view();
  }
  // Each value of the one Repeated parameter.
  const std::vector<std::string>& repeated() const { return repeated_; }

  std::span<const Parameter> parameters() const { return parameters_; }
  void set(size_t index, const std::vector<std::string>& given) {
    values_[index] = given.empty() ? std::nullopt : std::optional(given.back());
    if (parameters_[index].kind == Parameter::Kind::Repeated) repeated_ = given;
  }

private:
  std::span<const Parameter> parameters_;
  std::vector<std::optional<std::string>> values_;
  std::vector<std::string> repeated_;
};

struct Invocation {
  Session& session;
  const Arguments& arguments;
  Reply& reply;
  std::optional<size_t> thread;  // Of a core, from 1.
  bool isInBatch = false;
};

struct Command {
  enum class Place : uint8_t { Anywhere, Shell, ShellWithoutTarget };

  std::string_view name;
  std::string_view summary;
  std::string_view example;
  std::span<const Parameter> parameters;
  // Null for `batch`, which is the interpreter's own loop.
  OrError<Status> (*run)(const Invocation&);
  Place place = Place::Anywhere;

  bool isShellOnly() const { return place != Place::Anywhere; }
};

}  // namespace objc_isa
