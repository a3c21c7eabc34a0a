#pragma once

#include <vector>

#include "runtime-model/objc/class.h"

namespace objc_isa {

// A class and its superclasses, as far as they can be read. A metaclass's ends in the root class.
struct Lineage {
  std::vector<Class> classes;
  std::optional<Fault> fault;  // Why it stops short of a root.
  bool isCycle = false;

  static Lineage of(const Class& cls);
  static Lineage of(const Runtime& runtime, Address cls);

  std::optional<size_t> indexOf(Address cls) const;
};

}  // namespace objc_isa
