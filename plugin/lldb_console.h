#pragma once

#include <lldb/API/SBCommandReturnObject.h>
#include <lldb/API/SBDebugger.h>

#include "commands/debugger/debugger_host.h"

namespace objc_isa {

// For the length of the command that fills `result`.
Console consoleOf(lldb::SBDebugger& debugger, const lldb::SBCommandReturnObject& result);

}  // namespace objc_isa
