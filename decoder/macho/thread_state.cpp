#include "decoder/macho/thread_state.h"

#include <llvm/BinaryFormat/MachO.h>

#include <algorithm>
#include <array>

#include "decoder/arch/registers.h"
#include "decoder/support/bit_field.h"

namespace objc_isa::macho {
namespace {

using namespace llvm::MachO;

// The kernel wraps a state in a generic flavor that repeats the flavor and count inside.
std::optional<Bytes> findState(Bytes thread, uint32_t wanted, uint32_t wrapper) {
  Cursor cursor(thread);
  while (const auto header = cursor.read<x86_state_hdr_t>()) {
    const auto state = cursor.take(uint64_t{header->count} * 4);
    if (!state) break;
    if (header->flavor == wanted) return state;
    if (header->flavor == wrapper && tryLoad<uint32_t>(*state) == wanted) return clamp(*state, sizeof *header);
  }
  return std::nullopt;
}

struct ExceptionRegister {
  std::string_view name;
  bool isX86;
  unsigned offset;
  unsigned bits;
};

constexpr auto kExceptionRegisters = std::to_array<ExceptionRegister>({{"far", false, 0, 64},
                                                                       {"esr", false, 8, 32},
                                                                       {"trapno", true, 0, 16},
                                                                       {"err", true, 4, 32},
                                                                       {"faultvaddr", true, 8, 64}});

std::optional<uint64_t> exceptionRegister(Bytes thread, const ExceptionRegister& wanted) {
  const auto state = wanted.isX86 ? findState(thread, x86_EXCEPTION_STATE64, x86_EXCEPTION_STATE)
                                  : findState(thread, ARM_EXCEPTION_STATE64, ARM_EXCEPTION_STATE64);
  const auto word = state ? tryLoad<uint64_t>(*state, wanted.offset) : std::nullopt;
  return word ? std::optional(*word & lowBits(wanted.bits)) : std::nullopt;
}

}  // namespace

std::optional<uint64_t> threadRegister(Bytes thread, Cpu cpu, std::string_view name) {
  const bool isX86 = cpu == Cpu::X86_64;
  for (const ExceptionRegister& known : kExceptionRegisters) {
    if (known.name == name && known.isX86 == isX86) return exceptionRegister(thread, known);
  }
  const auto state = isX86 ? findState(thread, x86_THREAD_STATE64, x86_THREAD_STATE)
                           : findState(thread, ARM_THREAD_STATE64, ARM_THREAD_STATE);
  const auto names = generalRegisters(cpu);
  const auto found = std::ranges::find(names, canonicalRegister(cpu, name));
  if (!state || found == names.end()) return std::nullopt;
  const auto word = tryLoad<uint64_t>(*state, static_cast<uint64_t>(found - names.begin()) * 8);
  return word && *found == "cpsr" ? *word & UINT32_MAX : word;
}

}  // namespace objc_isa::macho
