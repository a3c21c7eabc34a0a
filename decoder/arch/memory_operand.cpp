#include "decoder/arch/memory_operand.h"

#include <algorithm>
#include <array>
#include <utility>

#include "decoder/arch/registers.h"
#include "decoder/support/bit_field.h"

namespace objc_isa::crash {
namespace {

std::optional<MemoryOperand> armOperand(uint32_t word) {
  const std::string_view base = generalRegisters(Cpu::Arm64)[BitField{5, 5}.of(word)];
  // ldr and str with an unsigned offset, which is scaled by the size.
  if ((word & 0x3f000000) == 0x39000000)
    return MemoryOperand{base, static_cast<int64_t>(BitField{10, 12}.of(word) << (word >> 30))};
  // ldur, and ldr with write-back. A post-index applies only after the load.
  if ((word & 0x3f200000) == 0x38000000)
    return MemoryOperand{base, BitField{10, 2}.of(word) == 1 ? 0 : BitField{12, 9}.signedOf(word)};
  // ldp
  if ((word & 0x7e400000) == 0x28400000) {
    const int64_t size = (word >> 31) != 0 ? 8 : 4;
    return MemoryOperand{base, BitField{23, 2}.of(word) == 1 ? 0 : BitField{15, 7}.signedOf(word) * size};
  }
  // ldxr, ldar and cas
  if ((word & 0x3f000000) == 0x08000000) return MemoryOperand{base, 0};
  return std::nullopt;
}

std::optional<MemoryOperand> intelOperand(Bytes bytes) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"});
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
  return MemoryOperand{kNames.at(base + ((rex & 1) * 8)), *displacement};
}

}  // namespace

std::optional<MemoryOperand> memoryOperand(Cpu cpu, Bytes instruction) {
  if (cpu == Cpu::X86_64) return intelOperand(instruction);
  const auto word = tryLoad<uint32_t>(instruction);
  return word && !generalRegisters(cpu).empty() ? armOperand(*word) : std::nullopt;
}

}  // namespace objc_isa::crash
