// The CPU and platform that a binary was built for.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace objc_isa {

enum class Cpu : uint8_t { X86_64, Arm64, Arm64e, Arm64_32, Armv7, Armv7k, I386 };

// Only the differences that reach the runtime's layouts. Catalyst and Rosetta are MacOS.
enum class Platform : uint8_t { MacOS, IOS, OtherDevice, Simulator };

struct Variant {
  Cpu cpu = Cpu::Arm64e;
  Platform platform = Platform::MacOS;

  bool isDevice() const { return platform == Platform::IOS || platform == Platform::OtherDevice; }
  bool isArm64() const { return cpu == Cpu::Arm64 || cpu == Cpu::Arm64e; }
  unsigned wordSize() const { return isArm64() || cpu == Cpu::X86_64 ? 8 : 4; }
  bool operator==(const Variant&) const = default;
};

struct NamedVariant {
  std::string_view name;
  Variant variant;
  std::string_view where;
};

// The spellings of --variant.
std::span<const NamedVariant> namedVariants();
std::string variantNames(std::string_view separator);
std::optional<Variant> parseVariant(std::string_view name);
std::string_view nameOf(Variant variant);
std::string_view nameOf(Cpu cpu);
// From a debugger's "arm64e-apple-ios26.0.0", or a bare "arm64e.x1".
std::optional<Cpu> cpuOfTriple(std::string_view triple);

}  // namespace objc_isa
