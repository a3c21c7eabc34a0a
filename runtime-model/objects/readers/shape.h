// Where the instances of a class keep their ivars and their references, inherited ones included.
// Swift's stored properties are left to its own reader, unless the class's descriptor cannot be read.
#pragma once

#include "decoder/objc/layout_strings.h"
#include "runtime-model/objc/members.h"

namespace objc_isa {

struct PlacedIvar {
  Ivar ivar;
  ClassRef owner;
};

// A word that holds an object, perhaps inside a struct or an array.
struct ObjectSlot {
  uint32_t offset = 0;
  Ownership ownership = Ownership::Unknown;
};

struct Shape {
  std::vector<PlacedIvar> ivars;  // By offset, as are the slots.
  std::vector<ObjectSlot> slots;
  // The offset and size of each other stretch that could hide a pointer: a `void *`, a C++ member, a `long`.
  std::vector<std::pair<uint32_t, uint32_t>> untyped;
  std::optional<Fault> fault;  // Why some are missing.

  static Shape of(const Class& cls);

  const ObjectSlot* slotAt(uint64_t offset) const;
  // "next", "pair+8", or "+24" where no ivar is.
  std::string nameAt(uint64_t offset) const;
};

}  // namespace objc_isa
