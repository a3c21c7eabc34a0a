// A core of the modified pages may have missed one, whose file would then show it as it was before the process
// started. These tell the Process of the pages that the runtime's own records show it wrote to.
#pragma once

#include "runtime-model/objc/class.h"

namespace objc_isa {

// Those of the variables that libobjc sets as it starts.
void noteLibobjcWritten(const Runtime& runtime);
// Before a class is read from a file. The first call walks the realized classes, for any that they link to.
void noteClassesWritten(const Runtime& runtime, Address cls);
// Those that realizing the class wrote to: its base methods and its ivars' offsets.
void noteMembersWritten(const Class& cls);

}  // namespace objc_isa
