#include "decoder/arch/branch_step.h"

#include <array>

#include "decoder/support/bit_field.h"

namespace objc_isa {
namespace {

using Word = std::optional<uint64_t>;

Word plus(Word base, uint64_t offset) { return base ? Word(*base + offset) : std::nullopt; }
Word loadFrom(const BranchMachine& machine, Word address) {
  return address ? machine.readWord(Address(*address)) : std::nullopt;
}

std::optional<BranchStep> branchTo(Word target, Address returnAddress) {
  return target ? std::optional(BranchStep{*target, returnAddress}) : std::nullopt;
}

std::optional<BranchStep> stepArm64(Address pc, uint32_t instruction, const BranchMachine& machine) {
  const auto is = [&](uint32_t mask, uint32_t value) { return (instruction & mask) == value; };
  const auto registerAt = [&](unsigned shift) { return fmt::format("x{}", BitField{shift, 5}.of(instruction)); };
  const Address next = pc + 4;
  const uint64_t immediate = BitField{10, 12}.of(instruction);

  if (is(0x7c000000, 0x14000000)) {  // b, bl
    return branchTo(pc.offsetBy(BitField{0, 26}.signedOf(instruction) * 4).value(),
                    (instruction >> 31) != 0 ? next : Address());
  }
  if (is(0xfedff000, 0xd61f0000)) {  // br, blr, and their forms that authenticate
    return branchTo(machine.readRegister(registerAt(5)), BitField{21, 1}.isSet(instruction) ? next : Address());
  }
  if (is(0x9f000000, 0x90000000)) {  // adrp
    const int64_t pages =
        (BitField{5, 19}.signedOf(instruction) * 4) + static_cast<int64_t>(BitField{29, 2}.of(instruction));
    machine.writeRegister(registerAt(0), pc.alignedDown(4096).offsetBy(pages * 4096).value());
  } else if (is(0xffc00000, 0x91000000)) {  // add, immediate
    machine.writeRegister(registerAt(0), plus(machine.readRegister(registerAt(5)), immediate));
  } else if (is(0xbfc00000, 0xb9400000)) {  // ldr, unsigned offset
    machine.writeRegister(
        registerAt(0), loadFrom(machine, plus(machine.readRegister(registerAt(5)), immediate << (instruction >> 30))));
  } else if (is(0xbf000000, 0x18000000)) {  // ldr, literal
    machine.writeRegister(registerAt(0), machine.readWord(pc.offsetBy(BitField{5, 19}.signedOf(instruction) * 4)));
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
  if (startsWith("\x48\x8b\x35")) {  // A stub loads its selector into rsi.
    machine.writeRegister("rsi", loadFrom(machine, relative(7)));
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
