// The general registers, by LLDB's names.
#pragma once

#include "decoder/arch/variant.h"

namespace objc_isa {

// In the order of the kernel's thread state. Empty for a CPU whose threads we do not read.
std::span<const std::string_view> generalRegisters(Cpu cpu);

// The name above for an alias such as arg1, pc or x29. Any other name comes back as it is.
std::string_view canonicalRegister(Cpu cpu, std::string_view name);

}  // namespace objc_isa
