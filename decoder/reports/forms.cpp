#include "decoder/reports/forms.h"

namespace objc_isa::crash {

std::optional<Cpu> cpuOfCodeType(std::string_view text) {
  if (text.starts_with("X86-64") || text == "amd64") return Cpu::X86_64;
  if (text.starts_with("ARM64_32") || text.starts_with("ARM-64_32")) return Cpu::Arm64_32;
  if (text.starts_with("ARM-64") || text.starts_with("ARM64")) return Cpu::Arm64;
  if (text == "ARM") return Cpu::Armv7;
  return text == "X86" ? std::optional(Cpu::I386) : cpuOfTriple(text);
}

std::string registerName(std::string_view reported) {
  std::string name(reported);
  for (char& letter : name) letter = isCapital(letter) ? static_cast<char>(letter | 0x20) : letter;
  if (name == "cr2") return "faultvaddr";
  return name == "trap" ? "trapno" : name;
}

bool isDeviceSystem(std::string_view name) {
  return startsWithAny(name, {"iPhone", "iPad", "iOS", "tvOS", "Watch", "watchOS"});
}

// A simulator's system lies in a folder of the Mac's, and Apple's reports put a * for the folders of such a path.
std::optional<bool> isSystemPath(std::string_view path) {
  if (hasAny(path, {"/System/", "/usr/lib/"})) return true;
  const auto rest = after(path, "/*/");
  if (!has(path, "/") || (rest && !has(rest->rest(), ".app/"))) return std::nullopt;
  return false;
}

std::string sourceLine(std::string_view path, uint64_t line) {
  return path.empty() || line == 0 ? "" : fmt::format("{}:{}", fileName(path), line);
}

}  // namespace objc_isa::crash
