// The part of a Host that is the same however the debugger is reached.
#pragma once

#include "commands/framework/host.h"
#include "runtime-model/target/debugger.h"

namespace objc_isa {

class DebuggerHost : public Host {
public:
  explicit DebuggerHost(Debugger& debugger) : debugger_(debugger) {}

  bool isShell() const override { return false; }
  bool hasOwnTarget() const override { return debugger_.hasProcess(); }
  OrError<OpenedSource> openSource(const std::string& path) override;
  std::optional<OrError<uint64_t>> frameValue(std::string_view operand) override;

private:
  Debugger& debugger_;
};

}  // namespace objc_isa
