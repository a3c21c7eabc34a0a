// What tables outside an object say of it: its weak variables, its associations' keys, and its key-value observers.
#pragma once

#include "runtime-model/objects/identity.h"

namespace objc_isa {

// "observer of the Node at 0x6000012079a0", "globalWeak in Scenario", or empty.
std::string nameWeakVariable(const Runtime& runtime, Address slot);
// The symbol or the selector that a key is, or else its address.
std::string nameAssociationKey(const Runtime& runtime, Address key);

struct Observance {
  uint64_t observer = 0;
  uint64_t keyPath = 0;  // A string, or nil if it cannot be read.
};

// From Foundation's own table, which needs its local symbols.
Result<std::vector<Observance>> observancesOf(const Runtime& runtime, uint64_t pointer);

}  // namespace objc_isa
