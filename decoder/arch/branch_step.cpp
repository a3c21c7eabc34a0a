#include "decoder/arch/branch_step.h"

#include <array>

#include "decoder/arch/registers.h"
#include "decoder/support/bit_field.h"

namespace objc_isa {
namespace {

using Word = std::optional<uint64_t>;

Word plus(Word base, uint64_t offset) { return base ? Word(*base + offset) : std::nullopt; }
Word loadFrom(const BranchMachine& machine, Word address, uint64_t mask = UINT64_MAX) {
  const Word word = address ? machine.readWord(Address(*address)) : std::nullopt;
  return word ? Word(*word & mask) : std::nullopt;
}

std::optional<BranchStep> branchTo(Word target, Address returnAddress) {
  return target ? std::optional(BranchStep{*target, returnAddress}) : std::nullopt;
}

// What one of the instructions that stubs compute with leaves in its register, if it is one.
std::optional<Word> computeArm64(Address pc, uint32_t instruction, const BranchMachine& machine) {
  const auto is = [&](uint32_t mask, uint32_t value) { return (instruction & mask) == value; };
  const auto field = [&](unsigned shift, unsigned width) { return BitField{shift, width}.of(instruction); };
  const auto source = [&](unsigned shift) {
    return machine.readRegister(generalRegisters(Cpu::Arm64)[field(shift, 5)]);
  };
  const int64_t words = BitField{5, 19}.signedOf(instruction);
  const int64_t distance = (words * 4) + static_cast<int64_t>(field(29, 2));
  const uint64_t loaded = lowBits(field(30, 1) != 0 ? 64 : 32);

  if (is(0x9f000000, 0x10000000)) return Word(pc.offsetBy(distance).value());                           // adr
  if (is(0x9f000000, 0x90000000)) return Word(pc.alignedDown(4096).offsetBy(distance * 4096).value());  // adrp
  if (is(0xffc00000, 0x91000000)) return plus(source(5), field(10, 12));  // add, immediate
  if (is(0xbfc00000, 0xb9400000))                                         // ldr, unsigned offset
    return loadFrom(machine, plus(source(5), field(10, 12) << field(30, 2)), loaded);
  if (is(0xbf000000, 0x18000000)) return loadFrom(machine, pc.offsetBy(words * 4).value(), loaded);  // ldr, literal
  if (is(0xbf800000, 0x92800000)) {                                                                  // movn, movz
    const uint64_t immediate = field(5, 16) << (16 * field(21, 2));
    return Word(field(30, 1) != 0 ? immediate : ~immediate);
  }
  // add and sub, of a register shifted left. Register 31 is zero here, and no stub uses it.
  if (!is(0xbfe00000, 0x8b000000) || field(0, 5) == 31 || field(5, 5) == 31 || field(16, 5) == 31) return std::nullopt;
  const Word other = source(16);
  return other ? plus(source(5), (field(30, 1) != 0 ? -*other : *other) << field(10, 6)) : Word();
}

std::optional<BranchStep> stepArm64(Address pc, uint32_t instruction, const BranchMachine& machine) {
  const auto registerAt = [&](unsigned shift) {
    return generalRegisters(Cpu::Arm64)[BitField{shift, 5}.of(instruction)];
  };
  const Address next = pc + 4;
  if ((instruction & 0x7c000000) == 0x14000000) {  // b, bl
    return branchTo(pc.offsetBy(BitField{0, 26}.signedOf(instruction) * 4).value(),
                    (instruction >> 31) != 0 ? next : Address());
  }
  if ((instruction & 0xfedff000) == 0xd61f0000) {  // br, blr, and their forms that authenticate
    return branchTo(machine.readRegister(registerAt(5)), BitField{21, 1}.isSet(instruction) ? next : Address());
  }
  if (const auto result = computeArm64(pc, instruction, machine)) {
    machine.writeRegister(registerAt(0), *result);
  } else if (instruction != 0xd503201f) {  // nop
    return std::nullopt;
  }
  return BranchStep{next.value(), {}};
}

std::optional<BranchStep> stepIntel(Address pc, Bytes code, const BranchMachine& machine) {
  constexpr std::array kRegisters{"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi",
                                  "r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15"};
  const auto startsWith = [&](std::string_view prefix) { return asText(code).starts_with(prefix); };
  // An instruction that ends in a 32-bit distance from its own end.
  const auto relative = [&](size_t length) {
    const auto distance = tryLoad<int32_t>(code, length - 4);
    return distance ? Word((pc + length).offsetBy(*distance).value()) : std::nullopt;
  };

  if (startsWith("\xe8")) return branchTo(relative(5), pc + 5);
  if (startsWith("\xe9")) return branchTo(relative(5), {});
  if (startsWith("\xff\x15")) return branchTo(loadFrom(machine, relative(6)), pc + 6);
  if (startsWith("\xff\x25")) return branchTo(loadFrom(machine, relative(6)), {});
  // A stub's mov or lea, relative to rip, of its selector or its class.
  const uint8_t operands = tryLoad<uint8_t>(code, 2).value_or(0);
  if ((startsWith("\x48\x8b") || startsWith("\x48\x8d")) && (operands & 0xc7) == 0x05) {
    machine.writeRegister(kRegisters.at(operands >> 3), code[1] == 0x8b ? loadFrom(machine, relative(7)) : relative(7));
    return BranchStep{(pc + 7).value(), {}};
  }
  // A call or a jump through a register.
  const size_t prefix = startsWith("A") ? 1 : 0;  // REX.B
  const uint8_t form = tryLoad<uint8_t>(code, prefix + 1).value_or(0);
  if (tryLoad<uint8_t>(code, prefix) != 0xff || ((form & 0xf8) != 0xd0 && (form & 0xf8) != 0xe0)) return std::nullopt;
  return branchTo(machine.readRegister(kRegisters.at((prefix * 8) + (form & 7U))),
                  (form & 0xf8) == 0xd0 ? pc + prefix + 2 : Address());
}

}  // namespace

std::optional<BranchStep> stepBranch(Cpu cpu, Address pc, Bytes code, const BranchMachine& machine) {
  if (cpu == Cpu::X86_64) return stepIntel(pc, code, machine);
  const auto instruction = tryLoad<uint32_t>(code);
  return instruction ? stepArm64(pc, *instruction, machine) : std::nullopt;
}

}  // namespace objc_isa
