#include "decoder/arch/architecture.h"

#include <algorithm>
#include <map>

#include "decoder/arch/registers.h"

namespace objc_isa {

const Architecture* architectureOf(Cpu cpu) {
  static const std::map<Cpu, Architecture> kTable{{Cpu::X86_64, intelArchitecture()},
                                                  {Cpu::Arm64, arm64Architecture(Cpu::Arm64)},
                                                  {Cpu::Arm64e, arm64Architecture(Cpu::Arm64e)},
                                                  {Cpu::Arm64_32, arm64Architecture(Cpu::Arm64_32)}};
  const auto found = kTable.find(cpu);
  return found != kTable.end() ? &found->second : nullptr;
}

std::span<const std::string_view> generalRegisters(Cpu cpu) {
  const Architecture* arch = architectureOf(cpu);
  return arch != nullptr ? arch->registers : std::span<const std::string_view>();
}

std::string_view canonicalRegister(Cpu cpu, std::string_view name) {
  const Architecture* arch = architectureOf(cpu);
  if (arch == nullptr) return name;
  const auto found = std::ranges::find(arch->aliases, name, [](const auto& alias) { return alias.first; });
  return found == arch->aliases.end() ? name : found->second;
}

}  // namespace objc_isa
