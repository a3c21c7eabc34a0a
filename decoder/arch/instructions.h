// Just enough of an instruction set to follow a call through the linker's stubs to where it lands, to tell which
// register a faulting load went through, and to find the code that uses an address.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "decoder/support/address.h"
#include "decoder/support/bytes.h"

namespace objc_isa {

struct MemoryOperand {
  std::string_view base;  // The register.
  int64_t displacement = 0;
};

// Each gives nothing where the value is not known.
struct BranchMachine {
  using Word = std::optional<uint64_t>;

  std::function<Word(std::string_view name)> readRegister;
  std::function<void(std::string_view name, Word value)> writeRegister;
  std::function<Word(Address address)> readWord;

  Word loadFrom(Word address, uint64_t mask = UINT64_MAX) const {
    const Word word = address ? readWord(Address(*address)) : std::nullopt;
    return word ? Word(*word & mask) : std::nullopt;
  }
};

struct BranchStep {
  uint64_t next = 0;      // It may still have a signature.
  Address returnAddress;  // Set if the instruction was a call.

  static std::optional<BranchStep> to(BranchMachine::Word target, Address returnAddress) {
    return target ? std::optional(BranchStep{*target, returnAddress}) : std::nullopt;
  }
};

struct Branch {
  Address from, to;
};

// An instruction that loads from an address, or computes it.
struct AddressUse {
  Address at;
  Address since;  // The first of the instructions that make up the address.
};

constexpr size_t kLongestBranch = 8;

}  // namespace objc_isa
