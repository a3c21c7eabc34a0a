// What a variable of the debugger's selected frame stands for as an operand.
#pragma once

#include "runtime-model/process/sources/debugger.h"

namespace objc_isa {

// Through Swift's optionals, weak references and existentials. Nothing if there is no such variable.
std::optional<OrError<uint64_t>> variableOperand(Debugger& debugger, std::string_view triple, std::string_view operand);

}  // namespace objc_isa
