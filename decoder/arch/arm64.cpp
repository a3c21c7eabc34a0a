#include <array>

#include "decoder/arch/architecture.h"
#include "decoder/support/bit_field.h"

namespace objc_isa {
namespace {

using Word = BranchMachine::Word;

constexpr auto kArm64 =
    std::to_array<std::string_view>({"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10", "x11",
                                     "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23",
                                     "x24", "x25", "x26", "x27", "x28", "fp",  "lr",  "sp",  "pc",  "cpsr"});

Word plus(Word base, uint64_t offset) { return base ? Word(*base + offset) : std::nullopt; }

// What one of the instructions that stubs compute with leaves in its register, if it is one.
std::optional<Word> computeArm64(Address pc, uint32_t instruction, const BranchMachine& machine) {
  const auto is = [&](uint32_t mask, uint32_t value) { return (instruction & mask) == value; };
  const auto field = [&](unsigned shift, unsigned width) { return BitField{shift, width}.of(instruction); };
  const auto source = [&](unsigned shift) { return machine.readRegister(kArm64.at(field(shift, 5))); };
  const int64_t words = BitField{5, 19}.signedOf(instruction);
  const int64_t distance = (words * 4) + static_cast<int64_t>(field(29, 2));
  const uint64_t loaded = lowBits(field(30, 1) != 0 ? 64 : 32);

  if (is(0x9f000000, 0x10000000)) return Word(pc.offsetBy(distance).value());                           // adr
  if (is(0x9f000000, 0x90000000)) return Word(pc.alignedDown(4096).offsetBy(distance * 4096).value());  // adrp
  if (is(0xffc00000, 0x91000000)) return plus(source(5), field(10, 12));  // add, immediate
  if (is(0xbfc00000, 0xb9400000))                                         // ldr, unsigned offset
    return machine.loadFrom(plus(source(5), field(10, 12) << field(30, 2)), loaded);
  if (is(0xbf000000, 0x18000000)) return machine.loadFrom(pc.offsetBy(words * 4).value(), loaded);  // ldr, literal
  if (is(0xbf800000, 0x92800000)) {                                                                 // movn, movz
    const uint64_t immediate = field(5, 16) << (16 * field(21, 2));
    return Word(field(30, 1) != 0 ? immediate : ~immediate);
  }
  // add and sub, of a register shifted left. Register 31 is zero here, and no stub uses it.
  if (!is(0xbfe00000, 0x8b000000) || field(0, 5) == 31 || field(5, 5) == 31 || field(16, 5) == 31) return std::nullopt;
  const Word other = source(16);
  return other ? plus(source(5), (field(30, 1) != 0 ? -*other : *other) << field(10, 6)) : Word();
}

std::optional<BranchStep> stepArm64(Address pc, Bytes code, const BranchMachine& machine) {
  const uint32_t instruction = tryLoad<uint32_t>(code).value_or(0);
  const auto registerAt = [&](unsigned shift) { return kArm64.at(BitField{shift, 5}.of(instruction)); };
  const Address next = pc + 4;
  if ((instruction & 0x7c000000) == 0x14000000) {  // b, bl
    return BranchStep::to(pc.offsetBy(BitField{0, 26}.signedOf(instruction) * 4).value(),
                          (instruction >> 31) != 0 ? next : Address());
  }
  if ((instruction & 0xfedff000) == 0xd61f0000) {  // br, blr, and their forms that authenticate
    return BranchStep::to(machine.readRegister(registerAt(5)), BitField{21, 1}.isSet(instruction) ? next : Address());
  }
  if (const auto result = computeArm64(pc, instruction, machine)) {
    machine.writeRegister(registerAt(0), *result);
  } else if (instruction != 0xd503201f) {  // nop
    return std::nullopt;
  }
  return BranchStep{next.value(), {}};
}

std::optional<MemoryOperand> armOperand(Bytes code) {
  const uint32_t word = tryLoad<uint32_t>(code).value_or(0);
  const std::string_view base = kArm64.at(BitField{5, 5}.of(word));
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

std::vector<Branch> armBranches(Address start, Bytes code, Range into) {
  std::vector<Branch> found;
  for (size_t at = 0; at + 4 <= code.size(); at += 4) {
    const auto word = load<uint32_t>(code, at);
    const Address to = (start + at).offsetBy(BitField{0, 26}.signedOf(word) * 4);
    if ((word & 0x7c000000) == 0x14000000 && into.contains(to)) found.push_back({start + at, to});
  }
  return found;
}

// A bit for each general register that the instruction leaves with another value. A reload from the stack does not
// count, since the code after an early return still has what was there before it.
uint32_t overwrittenBy(uint32_t word) {
  constexpr uint32_t kCallerSaved = 0x3ffff;
  const auto bit = [&](unsigned shift) { return uint32_t{1} << BitField{shift, 5}.of(word); };
  if ((word & 0xfc000000) == 0x94000000 || (word & 0xfefff000) == 0xd63f0000) return kCallerSaved;  // bl, blr
  if ((word & 0x1c000000) == 0x14000000 || (word & 0x0e000000) == 0x0e000000) return 0;  // Branches, and vectors.
  if ((word & 0x1fe00000) == 0x1a400000) return 0;                                       // ccmp
  if ((word & 0x0a000000) != 0x08000000) return bit(0);                                  // Arithmetic.
  if (BitField{26, 1}.isSet(word)) return 0;                                             // A vector's load or store.
  if ((word & 0x3b000000) == 0x18000000) return bit(0);                                  // ldr, literal
  const bool isPair = (word & 0x38000000) == 0x28000000;
  if (BitField{22, isPair ? 1U : 2U}.of(word) == 0 || (isPair && bit(5) == 1U << 31)) return 0;
  return bit(0) | (isPair ? bit(10) : 0);
}

// An address is a page from adrp and an offset in a later ldr or add, unless the linker found it near enough for one.
std::vector<AddressUse> armUses(Address start, Bytes code, Address target) {
  const Address page = target.alignedDown(4096);
  std::vector<AddressUse> found;
  std::array<Address, 32> since;
  uint32_t holders = 0;
  for (size_t at = 0; at + 4 <= code.size(); at += 4) {
    const auto word = load<uint32_t>(code, at);
    const Address pc = start + at;
    const int64_t near = BitField{5, 19}.signedOf(word) * 4;
    const int64_t distance = near + static_cast<int64_t>(BitField{29, 2}.of(word));
    const bool isLiteral = (word & 0xbf000000) == 0x18000000 && pc.offsetBy(near) == target;
    if (isLiteral || ((word & 0x9f000000) == 0x10000000 && pc.offsetBy(distance) == target)) found.push_back({pc, pc});
    if (holders != 0) {
      const uint64_t base = BitField{5, 5}.of(word);
      const bool isLoad = (word & 0xbfc00000) == 0xb9400000;
      const bool hasOffset = BitField{10, 12}.of(word) << (isLoad ? word >> 30 : 0) == target - page;
      if ((isLoad || (word & 0x7fc00000) == 0x11000000) && hasOffset && ((holders >> base) & 1) != 0)
        found.push_back({pc, since.at(base)});
      holders &= ~overwrittenBy(word);
    }
    if ((word & 0x9f000000) == 0x90000000 && pc.alignedDown(4096).offsetBy(distance * 4096) == page) {
      holders |= uint32_t{1} << (word & 31);
      since.at(word & 31) = pc;
    }
  }
  return found;
}

}  // namespace

Architecture arm64Architecture(Cpu cpu) {
  Architecture arch;
  arch.registers.assign(kArm64.begin(), kArm64.end());
  arch.aliases = {{"arg1", "x0"}, {"arg2", "x1"}, {"arg3", "x2"}, {"arg4", "x3"}, {"arg5", "x4"},
                  {"arg6", "x5"}, {"arg7", "x6"}, {"arg8", "x7"}, {"x29", "fp"},  {"x30", "lr"}};
  arch.exceptionState = {"far", "esr"};
  arch.linkRegister = "lr";
  arch.unsignedBits = 39;
  arch.memoryOperand = armOperand;
  arch.stepBranch = stepArm64;
  arch.findBranches = armBranches;
  arch.findUses = armUses;
  arch.messenger = {{"x16", "x9"}, {"x14", "x13"}};
  arch.fastPath = {{"x17", "x2", "x3", "x16", "x8", "x9", "x10", "x11"}, {"x16", "x8", "x9"}};
  arch.buckets = {{"x13", "x16", ""}, {"x12", "x9", "x13"}, {"x12", "x16", ""}};
  arch.isaCopies = {"x15", "x13", "x14"};
  arch.isaWidths = {47, 39, 36};
  if (cpu != Cpu::Arm64_32) {
    arch.messengerLoads = {{8, 0}, {16, 0x10}, {20, 0x10}, {32, 0x10}};
    arch.fastPathLoads = {{8, 0}, {16, 0x20}};
  }
  arch.isaAuthenticatedBy = 32;
  arch.superPairReadBy = 4;
  arch.superStages = {{8, "x16"}};
  if (cpu == Cpu::Arm64e) arch.superStages = {{8, "x17"}, {12, "x17", 8}};
  return arch;
}

}  // namespace objc_isa
