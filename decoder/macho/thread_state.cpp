#include "decoder/macho/thread_state.h"

#include <llvm/BinaryFormat/MachO.h>

#include <algorithm>
#include <array>

#include "decoder/support/number.h"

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

std::optional<uint64_t> numberAfter(std::string_view prefix, std::string_view name) {
  return name.starts_with(prefix) ? parseDigits(name.substr(prefix.size())) : std::nullopt;
}

std::optional<uint64_t> indexIn(std::span<const std::string_view> names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  return found == names.end() ? std::nullopt : std::optional<uint64_t>(found - names.begin());
}

std::optional<uint64_t> arm64Index(std::string_view name) {
  constexpr std::array<std::string_view, 4> kAfterX28{"fp", "lr", "sp", "pc"};
  if (const auto number = numberAfter("x", name); number && *number <= 30) return number;
  if (const auto number = numberAfter("arg", name); number && *number >= 1 && *number <= 8) return *number - 1;
  const auto index = indexIn(kAfterX28, name);
  return index ? std::optional(29 + *index) : std::nullopt;
}

std::optional<uint64_t> x86Index(std::string_view name) {
  constexpr std::array<std::string_view, 17> kNames{"rax", "rbx", "rcx", "rdx", "rdi", "rsi", "rbp", "rsp", "r8",
                                                    "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rip"};
  constexpr std::array<std::string_view, 9> kAliases{"arg1", "arg2", "arg3", "arg4", "arg5", "arg6", "fp", "sp", "pc"};
  constexpr std::array<std::string_view, 9> kAliased{"rdi", "rsi", "rdx", "rcx", "r8", "r9", "rbp", "rsp", "rip"};
  const auto alias = indexIn(kAliases, name);
  return indexIn(kNames, alias ? kAliased.at(*alias) : name);
}

}  // namespace

std::optional<uint64_t> threadRegister(Bytes thread, Cpu cpu, std::string_view name) {
  const bool isX86 = cpu == Cpu::X86_64;
  const auto state = isX86 ? findState(thread, x86_THREAD_STATE64, x86_THREAD_STATE)
                           : findState(thread, ARM_THREAD_STATE64, ARM_THREAD_STATE);
  const auto index = isX86 ? x86Index(name) : arm64Index(name);
  return state && index ? tryLoad<uint64_t>(*state, *index * 8) : std::nullopt;
}

}  // namespace objc_isa::macho
