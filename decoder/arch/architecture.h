// All that differs by CPU in reading a thread: its registers, its instructions, and how libobjc's assembly uses them.
// It has just enough of an instruction set to follow a call through the linker's stubs to where it lands, to tell which
// register a faulting load went through, and to find the code that uses an address.
#pragma once

#include <functional>
#include <vector>

#include "decoder/arch/variant.h"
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

using RegisterNames = std::vector<std::string_view>;

struct Architecture {
  // Where a function keeps things, the newest runtime's choice first.
  struct RegisterUse {
    RegisterNames classes, isas;
  };
  // If `isa` is named, the row holds only while that register masks down to `cls`.
  struct BucketUse {
    std::string_view bucket, cls, isa;
  };
  // A load that has been this far into its function in every published runtime.
  struct KnownLoad {
    uint64_t offset = 0;
    uint64_t field = 0;  // Of the class, or 0 for the receiver's isa.
  };
  // Before `until` bytes into objc_msgSendSuper2, `holder` less `bias` is the class whose superclass is wanted.
  struct SuperStage {
    uint64_t until = 0;
    std::string_view holder;
    uint64_t bias = 0;
  };

  RegisterNames registers;  // By LLDB's names, in the order of the kernel's thread state.
  std::vector<std::pair<std::string_view, std::string_view>> aliases;
  RegisterNames exceptionState;
  std::string_view linkRegister;  // Empty where a call pushes its return address.
  unsigned unsignedBits = 64;     // The low bits of a pointer, which no signature changes.

  // Nothing for an instruction that the messenger and the retain and release paths do not use.
  std::optional<MemoryOperand> (*memoryOperand)(Bytes code) = nullptr;
  // Carries out the instruction, if it is one that calls and stubs are made of.
  std::optional<BranchStep> (*stepBranch)(Address pc, Bytes code, const BranchMachine& machine) = nullptr;
  // Each searches the code that lies at `start`. A branch is a direct call or jump.
  std::vector<Branch> (*findBranches)(Address start, Bytes code, Range into) = nullptr;
  std::vector<AddressUse> (*findUses)(Address start, Bytes code, Address target) = nullptr;

  RegisterUse messenger, fastPath;
  std::vector<BucketUse> buckets;
  RegisterNames isaCopies;          // A messenger leaves one of them equal to the class, but for the mask.
  std::vector<unsigned> isaWidths;  // Of the isa masks in use.
  std::vector<KnownLoad> messengerLoads, fastPathLoads;
  uint64_t isaAuthenticatedBy = 0;  // In the messenger. What it authenticates later is the cached IMP.
  uint64_t superPairReadBy = 0;     // Until then, a super send's first argument points to the receiver and the class.
  std::vector<SuperStage> superStages;
};

// Null for a CPU whose threads we do not read.
const Architecture* architectureOf(Cpu cpu);

// A file for each instruction set.
Architecture arm64Architecture(Cpu cpu);
Architecture intelArchitecture();

}  // namespace objc_isa
