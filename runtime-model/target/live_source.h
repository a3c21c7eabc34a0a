// A debugger's process as a Source. It remembers what it read and what it could not, so it must
// not outlive one command: the user can write to memory between two.
#pragma once

#include <memory>

#include "runtime-model/target/debugger.h"
#include "runtime-model/target/source.h"

namespace objc_isa {

OrError<std::unique_ptr<Source>> openLiveSource(Debugger& debugger, DebuggedProcess process);

}  // namespace objc_isa
