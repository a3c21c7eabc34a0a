// Just enough of arm64 and x86_64 to follow a call through the linker's stubs to where it lands.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "decoder/arch/variant.h"
#include "decoder/support/address.h"
#include "decoder/support/bytes.h"

namespace objc_isa {

// Each gives nothing where the value is not known.
struct BranchMachine {
  std::function<std::optional<uint64_t>(std::string_view name)> readRegister;
  std::function<void(std::string_view name, std::optional<uint64_t> value)> writeRegister;
  std::function<std::optional<uint64_t>(Address address)> readWord;
};

struct BranchStep {
  uint64_t next = 0;      // It may still have a signature.
  Address returnAddress;  // Set if the instruction was a call.
};

constexpr size_t kLongestBranch = 8;

// Carries out the instruction in `code`, if it is one that calls and stubs are made of.
std::optional<BranchStep> stepBranch(Cpu cpu, Address pc, Bytes code, const BranchMachine& machine);

}  // namespace objc_isa
