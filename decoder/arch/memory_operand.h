// Just enough of each instruction set to tell which register a faulting load went through.
#pragma once

#include "decoder/arch/variant.h"
#include "decoder/support/bytes.h"

namespace objc_isa::crash {

struct MemoryOperand {
  std::string_view base;  // The register.
  int64_t displacement = 0;
};

// Nothing for an instruction that the messenger and the retain and release paths do not use.
std::optional<MemoryOperand> memoryOperand(Cpu cpu, Bytes instruction);

}  // namespace objc_isa::crash
