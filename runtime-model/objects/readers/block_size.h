#pragma once

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

// Of one of Objective-C's blocks, with its captures. Its class does not say, and its descriptor does.
Result<uint32_t> sizeOfBlock(const Memory& memory, const Abi& abi, Address block);

}  // namespace objc_isa
