#include "decoder/macho/thread_state.h"

#include <llvm/BinaryFormat/MachO.h>

#include <algorithm>

#include "decoder/support/registers.h"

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

}  // namespace

std::optional<uint64_t> threadRegister(Bytes thread, Cpu cpu, std::string_view name) {
  const bool isX86 = cpu == Cpu::X86_64;
  const auto state = isX86 ? findState(thread, x86_THREAD_STATE64, x86_THREAD_STATE)
                           : findState(thread, ARM_THREAD_STATE64, ARM_THREAD_STATE);
  const auto names = generalRegisters(cpu);
  const auto found = std::ranges::find(names, canonicalRegister(cpu, name));
  if (!state || found == names.end()) return std::nullopt;
  const auto word = tryLoad<uint64_t>(*state, static_cast<uint64_t>(found - names.begin()) * 8);
  return word && *found == "cpsr" ? *word & UINT32_MAX : word;
}

}  // namespace objc_isa::macho
