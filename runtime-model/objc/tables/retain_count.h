// Who keeps an object's retain count, and what it is.
#pragma once

#include "runtime-model/objc/class.h"
#include "runtime-model/objc/tables/side_tables.h"

namespace objc_isa {

bool isBlockClass(std::string_view name);
// Blocks, and the objects of Core Foundation, libdispatch and Swift: the runtime neither makes nor counts them.
bool isForeign(const Class& cls);
// Whether an instance may start with a plain pointer to the class.
bool allowsRawIsa(const Class& cls);
// False also before +initialize, when the runtime has yet to look.
bool hasDefaultRetainRelease(const Class& cls);

// Adds what the side table knows to the count and flags, reading it only if the isa says to.
// On a Fault, the isa is left with its lower bound.
Result<void> completeFromSideTable(const SideTables& tables, Address object, Isa& isa);

}  // namespace objc_isa
