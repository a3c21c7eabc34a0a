#pragma once

#include <string_view>
#include <vector>

#include "decoder/objc/abi.h"
#include "runtime-model/objc/libobjc.h"

namespace objc_isa {

// What libobjc exports for debuggers outranks our table. Gives the names of the parts that it settled.
std::vector<std::string_view> applyDebugVariables(const Libobjc& libobjc, Abi& abi);

}  // namespace objc_isa
