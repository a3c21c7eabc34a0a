#pragma once

#include <vector>

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

struct NameTableEntry {
  Address name;
  Address cls;
};

// gdb_objc_realized_classes: despite its name, the classes, realized or not, that dyld did not index.
// It is always read whole, because on arm64e its hash needs a key that is not in memory.
Result<std::vector<NameTableEntry>> readNameTable(const Runtime& runtime);

}  // namespace objc_isa
