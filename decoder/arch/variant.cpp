#include "decoder/arch/variant.h"

#include <array>

namespace objc_isa {
namespace {

constexpr std::array kVariants{
    NamedVariant{"arm64e", {Cpu::Arm64e, Platform::MacOS}, "Apple silicon Macs"},
    NamedVariant{"arm64e-ios", {Cpu::Arm64e, Platform::IOS}, "devices from the A12 on"},
    NamedVariant{"arm64", {Cpu::Arm64, Platform::IOS}, "devices before the A12"},
    NamedVariant{"x86_64", {Cpu::X86_64, Platform::MacOS}, "Intel Macs and Rosetta"},
    NamedVariant{"arm64-simulator", {Cpu::Arm64, Platform::Simulator}, "simulators on Apple silicon"},
    NamedVariant{"x86_64-simulator", {Cpu::X86_64, Platform::Simulator}, "simulators on Intel"},
    NamedVariant{"arm64_32", {Cpu::Arm64_32, Platform::OtherDevice}, "Apple Watch"},
};

}  // namespace

std::span<const NamedVariant> namedVariants() { return kVariants; }

std::string variantNames(std::string_view separator) {
  std::string names;
  for (const NamedVariant& row : kVariants) names.append(names.empty() ? "" : separator).append(row.name);
  return names;
}

std::optional<Variant> parseVariant(std::string_view name) {
  for (const NamedVariant& row : kVariants) {
    if (row.name == name) return row.variant;
  }
  return std::nullopt;
}

std::string_view nameOf(Variant variant) {
  for (const NamedVariant& row : kVariants) {
    const bool sameKind = row.variant.isDevice() ? variant.isDevice() : row.variant.platform == variant.platform;
    if (row.variant.cpu == variant.cpu && sameKind) return row.name;
  }
  return nameOf(variant.cpu);
}

std::string_view nameOf(Cpu cpu) {
  switch (cpu) {
  case Cpu::X86_64: return "x86_64";
  case Cpu::Arm64: return "arm64";
  case Cpu::Arm64e: return "arm64e";
  case Cpu::Arm64_32: return "arm64_32";
  case Cpu::Armv7: return "armv7";
  case Cpu::Armv7k: return "armv7k";
  case Cpu::I386: return "i386";
  }
  return "";
}

std::optional<Cpu> cpuOfTriple(std::string_view triple) {
  const std::string_view arch = triple.substr(0, triple.find_first_of("-."));
  // A shared cache's magic has no room for the dot of "arm64e.x1".
  if (arch.starts_with("arm64ex")) return Cpu::Arm64e;
  if (arch == "aarch64") return Cpu::Arm64;
  if (arch == "x86_64h") return Cpu::X86_64;
  if (arch == "armv7s") return Cpu::Armv7;
  for (const Cpu cpu : {Cpu::X86_64, Cpu::Arm64, Cpu::Arm64e, Cpu::Arm64_32, Cpu::Armv7, Cpu::Armv7k, Cpu::I386}) {
    if (arch == nameOf(cpu)) return cpu;
  }
  return std::nullopt;
}

}  // namespace objc_isa
