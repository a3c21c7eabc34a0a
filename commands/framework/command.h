// One definition of a command gives its parsing, its help and its answer, in the shell and in LLDB.
#pragma once

#include <span>

#include "commands/framework/parameter.h"
#include "commands/framework/session.h"
#include "commands/output/reply.h"

namespace objc_isa {

// The exit status.
enum class Status : uint8_t { Answered = 0, Negative = 1, BadInput = 2 };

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
  bool takesTarget() const { return place != Place::ShellWithoutTarget; }
};

}  // namespace objc_isa
