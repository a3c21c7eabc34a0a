#pragma once

#include <lldb/API/SBDebugger.h>
#include <lldb/API/SBProcess.h>
#include <lldb/API/SBTarget.h>

#include "runtime-model/target/debugger.h"

namespace objc_isa {

// LLDB's selected process, for the length of one command.
class LldbDebugger final : public Debugger {
public:
  explicit LldbDebugger(const lldb::SBDebugger& debugger);

  bool hasProcess() override;
  std::string triple() override;
  OrError<DebuggedProcess> process() override;
  size_t read(Address address, std::span<uint8_t> into) override;
  std::optional<uint64_t> registerValue(std::string_view name) override;
  std::optional<uint64_t> variableValue(std::string_view path) override;
  bool isInterrupted() override;

private:
  lldb::SBDebugger debugger_;
  lldb::SBTarget target_;
  lldb::SBProcess process_;
  bool wasInterrupted_ = false;
};

}  // namespace objc_isa
