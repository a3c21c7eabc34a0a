#include "commands/framework/debugger_host.h"

#include "decoder/support/registers.h"
#include "runtime-model/target/live_source.h"

namespace objc_isa {

// A core is read directly where it can be: LLDB does not say what a partial one lacks, or fill its gaps.
OrError<OpenedSource> DebuggerHost::openSource(const std::string& /*path*/) {
  DebuggedProcess process = TRY(debugger_.process());
  if (!process.coreFile.empty()) return openCoreAt(process.coreFile);
  return OpenedSource{TRY(openLiveSource(debugger_, std::move(process))), {}};
}

std::optional<OrError<uint64_t>> DebuggerHost::frameValue(std::string_view operand) {
  if (operand.starts_with('$')) {
    // On a core, LLDB 19 does not know arm64's arg1.
    const auto cpu = cpuOfTriple(debugger_.triple());
    const std::string_view name = operand.substr(1);
    if (const auto value = debugger_.registerValue(cpu ? canonicalRegister(*cpu, name) : name)) return *value;
    return Error::badInput("the selected frame has no register {}, or has lost its value", operand);
  }
  if (const auto value = debugger_.variableValue(operand)) return *value;
  if (operand == "self" || operand == "_cmd" || operand.find_first_of("->[*&( ") != std::string_view::npos) {
    return Error::notFound("the selected frame has no variable {}; objc-isa never evaluates an expression", operand);
  }
  return std::nullopt;
}

}  // namespace objc_isa
