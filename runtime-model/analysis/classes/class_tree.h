// The loaded classes in an order for reading.
#pragma once

#include <functional>

#include "runtime-model/objc/class_index.h"

namespace objc_isa {

struct ClassRow {
  enum class State : uint8_t { Realized, Unrealized, Future, Disabled, Unreadable };

  ListedClass listed;
  Address superclass;
  State state = State::Unreadable;
  uint32_t depth = 0;
};

using NameFilter = std::function<bool(std::string_view)>;

// Part of a name, or a pattern with wildcards. Case is ignored, and the empty pattern matches all.
NameFilter matcherFor(std::string pattern);

// By name.
std::vector<ClassRow> classList(const Runtime& runtime, const NameFilter& matches);
// Each class after its superclass, which is shown even if it does not match.
std::vector<ClassRow> classTree(const Runtime& runtime, const NameFilter& matches);

}  // namespace objc_isa
