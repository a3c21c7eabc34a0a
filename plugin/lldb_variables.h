// Finds a variable without evaluating anything. objc_isa.py has the same steps.
#pragma once

#include <lldb/API/SBFrame.h>
#include <lldb/API/SBTarget.h>

#include "runtime-model/process/sources/debugger.h"

namespace objc_isa {

std::optional<Variable> findVariable(lldb::SBTarget& target, lldb::SBFrame frame, const std::string& path);

}  // namespace objc_isa
