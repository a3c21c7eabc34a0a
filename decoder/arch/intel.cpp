#include <algorithm>
#include <array>
#include <utility>

#include "decoder/arch/architecture.h"

namespace objc_isa {
namespace {

constexpr auto kByEncoding = std::to_array<std::string_view>(
    {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"});

std::optional<BranchStep> stepIntel(Address pc, Bytes code, const BranchMachine& machine) {
  const auto startsWith = [&](std::string_view prefix) { return asText(code).starts_with(prefix); };
  // An instruction that ends in a 32-bit distance from its own end.
  const auto relative = [&](size_t length) {
    const auto distance = tryLoad<int32_t>(code, length - 4);
    return distance ? std::optional((pc + length).offsetBy(*distance).value()) : std::nullopt;
  };

  if (startsWith("\xe8")) return BranchStep::to(relative(5), pc + 5);
  if (startsWith("\xe9")) return BranchStep::to(relative(5), {});
  if (startsWith("\xff\x15")) return BranchStep::to(machine.loadFrom(relative(6)), pc + 6);
  if (startsWith("\xff\x25")) return BranchStep::to(machine.loadFrom(relative(6)), {});
  // A stub's mov or lea, relative to rip, of its selector or its class.
  const uint8_t operands = tryLoad<uint8_t>(code, 2).value_or(0);
  if ((startsWith("\x48\x8b") || startsWith("\x48\x8d")) && (operands & 0xc7) == 0x05) {
    machine.writeRegister(kByEncoding.at(operands >> 3), code[1] == 0x8b ? machine.loadFrom(relative(7)) : relative(7));
    return BranchStep{(pc + 7).value(), {}};
  }
  // A call or a jump through a register.
  const size_t prefix = startsWith("A") ? 1 : 0;  // REX.B
  const uint8_t form = tryLoad<uint8_t>(code, prefix + 1).value_or(0);
  if (tryLoad<uint8_t>(code, prefix) != 0xff || ((form & 0xf8) != 0xd0 && (form & 0xf8) != 0xe0)) return std::nullopt;
  return BranchStep::to(machine.readRegister(kByEncoding.at((prefix * 8) + (form & 7U))),
                        (form & 0xf8) == 0xd0 ? pc + prefix + 2 : Address());
}

std::optional<MemoryOperand> intelOperand(Bytes bytes) {
  // add, and, xor, cmp, test, mov and jmp: those that take a ModRM byte.
  constexpr auto kOpcodes =
      std::to_array<uint8_t>({0x03, 0x23, 0x33, 0x39, 0x3b, 0x80, 0x81, 0x83, 0x85, 0x8a, 0x8b, 0xf6, 0xf7, 0xff});
  Cursor cursor(bytes);
  const auto next = [&] { return cursor.read<uint8_t>().value_or(0); };
  uint8_t opcode = next();
  if (opcode == 0x66 || opcode == 0xf0) opcode = next();
  const unsigned rex = (opcode & 0xf0) == 0x40 ? std::exchange(opcode, next()) : 0;
  // movzx and movsx
  const bool isKnown = opcode == 0x0f ? (next() & 0xf6) == 0xb6 : std::ranges::count(kOpcodes, opcode) != 0;
  const auto modrm = cursor.read<uint8_t>();
  if (!isKnown || !modrm) return std::nullopt;
  const unsigned mode = *modrm >> 6;
  const unsigned base = *modrm & 7U;
  const bool isIndexed = base == 4 && (next() != 0x24 || (rex & 2) != 0);
  if (mode == 3 || isIndexed || (mode == 0 && base == 5)) return std::nullopt;
  std::optional<int64_t> displacement = 0;
  if (mode == 1) displacement = cursor.read<int8_t>();
  if (mode == 2) displacement = cursor.read<int32_t>();
  if (!displacement) return std::nullopt;
  return MemoryOperand{kByEncoding.at(base + ((rex & 1) * 8)), *displacement};
}

// Instructions have no fixed length, so every offset is tried. It takes four matching bytes to be misled.
Address reachedFrom(Address start, Bytes code, size_t at) { return (start + at + 4).offsetBy(load<int32_t>(code, at)); }

std::vector<Branch> intelBranches(Address start, Bytes code, Range into) {
  std::vector<Branch> found;
  for (size_t at = 1; at + 4 <= code.size(); ++at) {
    if ((code[at - 1] & 0xfe) == 0xe8 && into.contains(reachedFrom(start, code, at)))
      found.push_back({start + at - 1, reachedFrom(start, code, at)});
  }
  return found;
}

std::vector<AddressUse> intelUses(Address start, Bytes code, Address target) {
  std::vector<AddressUse> found;
  for (size_t at = 3; at + 4 <= code.size(); ++at) {
    if (reachedFrom(start, code, at) != target || (code[at - 1] & 0xc7) != 0x05) continue;
    const bool hasRex = code[at - 2] != 0xff && (code[at - 3] & 0xf8) == 0x48;
    const Address instruction = start + at - (hasRex ? 3 : 2);
    found.push_back({instruction, instruction});
  }
  return found;
}

}  // namespace

Architecture intelArchitecture() {
  Architecture arch;
  arch.registers = {"rax", "rbx", "rcx", "rdx", "rdi", "rsi", "rbp",    "rsp", "r8", "r9", "r10",
                    "r11", "r12", "r13", "r14", "r15", "rip", "rflags", "cs",  "fs", "gs"};
  arch.aliases = {{"arg1", "rdi"}, {"arg2", "rsi"}, {"arg3", "rdx"}, {"arg4", "rcx"}, {"arg5", "r8"},
                  {"arg6", "r9"},  {"fp", "rbp"},   {"sp", "rsp"},   {"pc", "rip"}};
  arch.exceptionState = {"trapno", "err", "faultvaddr"};
  arch.memoryOperand = intelOperand;
  arch.stepBranch = stepIntel;
  arch.findBranches = intelBranches;
  arch.findUses = intelUses;
  arch.messenger = {{"r10", "r11"}, {}};
  arch.fastPath = {{"rdx", "rcx", "rax", "rsi", "r8", "r9", "r10", "r11"}, {"rax", "rcx"}};
  arch.buckets = {{"r11", "r10", ""}, {"r10", "r11", ""}};
  arch.isaWidths = {47};
  arch.messengerLoads = {{29, 0x18}};
  arch.superPairReadBy = 7;
  arch.superStages = {{11, "r10"}};
  return arch;
}

}  // namespace objc_isa
