// The runtime's NXMapTables from names. They are always read whole, because on arm64e their hash needs a key that is
// not in memory.
#pragma once

#include <vector>

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

struct NameTableEntry {
  Address name;
  Address value;
};

// gdb_objc_realized_classes: despite its name, the classes, realized or not, that dyld did not index.
Result<std::vector<NameTableEntry>> readNameTable(const Runtime& runtime);
// The winning copy of each protocol that dyld did not index, and those made at run time. It is a local symbol.
Result<std::vector<NameTableEntry>> readProtocolTable(const Runtime& runtime);

}  // namespace objc_isa
