#include "commands/framework/shared_options.h"

#include <array>

namespace objc_isa {
namespace {

// The first few are the shell's alone, and the last few have nothing to do with a target.
constexpr size_t kShellOnlyCount = 3;
constexpr size_t kTargetlessCount = 2;
constexpr std::array kSharedParameters{
    Parameter::option("-t,--target", "PATH", ValueType::Path, "A core, a Mach-O file, a bundle or a shared cache"),
    Parameter::option("--arch", "NAME", ValueType::Text, "The slice of a universal file"),
    Parameter::option("--thread", "NUMBER", ValueType::Number, "Whose registers $x0 and the like are, from 1"),
    Parameter{Parameter::Kind::RepeatedOption, "--images",
              "Where to find binaries and shared caches, by UUID; repeatable", "PATH", ValueType::Path, ""},
    Parameter::option("--variant", "NAME", ValueType::Variant, "Override the detected CPU and platform"),
    Parameter::option("--objc4", "VERSION", ValueType::Text, "Override the detected runtime version, such as 818.2"),
    Parameter::flag("--json", "Answer with one line of JSON"),
    Parameter::flag("-h,--help", "Show this help"),
};

}  // namespace

OrError<void> SharedOptions::take(const Arguments& arguments, bool isShell) {
  if (isShell) {
    if (const auto& path = arguments["-t,--target"]) target.path = *path;
    if (const auto& name = arguments["--arch"]) target.arch = *name;
    if (arguments["--thread"]) thread = arguments.number("--thread");
  }
  for (const std::string& path : arguments.repeated("--images")) target.images.push_back(path);
  if (const auto& name = arguments["--variant"]) target.overrides.variant = parseVariant(*name);
  if (const auto& text = arguments["--objc4"]) {
    target.overrides.version = Version::parse(*text);
    if (!target.overrides.version) return Error::badInput("--objc4 {}: it is a version, such as 818.2", *text);
  }
  return {};
}

std::span<const Parameter> sharedParameters(bool isShell) {
  return std::span(kSharedParameters).subspan(isShell ? 0 : kShellOnlyCount);
}

std::vector<Parameter> parametersOf(const Command& command, bool isShell) {
  std::vector<Parameter> all(command.parameters.begin(), command.parameters.end());
  const auto shared =
      command.takesTarget() ? sharedParameters(isShell) : sharedParameters(isShell).last(kTargetlessCount);
  all.insert(all.end(), shared.begin(), shared.end());
  return all;
}

}  // namespace objc_isa
