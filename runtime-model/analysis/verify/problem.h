#pragma once

#include <string>

#include "runtime-model/objc/class.h"

namespace objc_isa {

// The word of a class that a broken rule points at.
enum class Link : uint8_t { Isa, Superclass, Cache, Bits };

struct Problem {
  ClassRef cls;
  Link link = Link::Bits;
  std::string_view rule;
  std::string message;
  Bytes classBytes = {};  // NOLINT(readability-redundant-member-init). Its objc_class, where that can be read.
};

// The first thing wrong, if any. A Fault says what could not be read, which may be damage too.
using Verdict = std::optional<Problem>;
}  // namespace objc_isa
