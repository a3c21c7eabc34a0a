#include "decoder/arch/registers.h"

#include <algorithm>
#include <array>

namespace objc_isa {
namespace {

using Alias = std::pair<std::string_view, std::string_view>;

constexpr auto kArm64 =
    std::to_array<std::string_view>({"x0",  "x1",  "x2",  "x3",  "x4",  "x5",  "x6",  "x7",  "x8",  "x9",  "x10", "x11",
                                     "x12", "x13", "x14", "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23",
                                     "x24", "x25", "x26", "x27", "x28", "fp",  "lr",  "sp",  "pc",  "cpsr"});
constexpr auto kArm64Aliases = std::to_array<Alias>({{"arg1", "x0"},
                                                     {"arg2", "x1"},
                                                     {"arg3", "x2"},
                                                     {"arg4", "x3"},
                                                     {"arg5", "x4"},
                                                     {"arg6", "x5"},
                                                     {"arg7", "x6"},
                                                     {"arg8", "x7"},
                                                     {"x29", "fp"},
                                                     {"x30", "lr"}});

constexpr auto kIntel =
    std::to_array<std::string_view>({"rax", "rbx", "rcx", "rdx", "rdi", "rsi", "rbp",    "rsp", "r8", "r9", "r10",
                                     "r11", "r12", "r13", "r14", "r15", "rip", "rflags", "cs",  "fs", "gs"});
constexpr auto kIntelAliases = std::to_array<Alias>({{"arg1", "rdi"},
                                                     {"arg2", "rsi"},
                                                     {"arg3", "rdx"},
                                                     {"arg4", "rcx"},
                                                     {"arg5", "r8"},
                                                     {"arg6", "r9"},
                                                     {"fp", "rbp"},
                                                     {"sp", "rsp"},
                                                     {"pc", "rip"}});

bool hasArm64Registers(Cpu cpu) { return cpu == Cpu::Arm64 || cpu == Cpu::Arm64e || cpu == Cpu::Arm64_32; }

}  // namespace

std::span<const std::string_view> generalRegisters(Cpu cpu) {
  if (cpu == Cpu::X86_64) return kIntel;
  return hasArm64Registers(cpu) ? kArm64 : std::span<const std::string_view>();
}

std::string_view canonicalRegister(Cpu cpu, std::string_view name) {
  std::span<const Alias> aliases;
  if (cpu == Cpu::X86_64) aliases = kIntelAliases;
  if (hasArm64Registers(cpu)) aliases = kArm64Aliases;
  const auto found = std::ranges::find(aliases, name, &Alias::first);
  return found == aliases.end() ? name : found->second;
}

}  // namespace objc_isa
