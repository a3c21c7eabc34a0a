#pragma once

#include <lldb/API/SBDebugger.h>
#include <lldb/API/SBProcess.h>
#include <lldb/API/SBTarget.h>

#include "runtime-model/process/sources/debugger.h"

namespace objc_isa {

// LLDB's selected process, for the length of one command. objc_isa.py answers the same questions.
class LldbDebugger final : public Debugger {
public:
  explicit LldbDebugger(const lldb::SBDebugger& debugger);

  DebuggerState state() override;
  std::vector<DebuggedImage> images() override;
  std::optional<KnownPlace> placeOf(Address address) override;
  std::optional<Address> findSymbol(Address image, std::string_view name) override;
  std::vector<Region> regions() override;
  std::optional<Extent> extentAt(Address address) override;
  std::optional<size_t> read(Address address, std::span<uint8_t> into) override;
  std::optional<uint64_t> registerValue(std::optional<size_t> thread, std::string_view name) override;
  std::optional<Variable> variable(std::string_view path) override;
  std::string runTo(std::span<const Address> addresses) override;
  std::optional<uint64_t> breakAt(Address address, const ReceiverFilter* filter) override;
  bool isInterrupted() override;
  void showStatus(std::string_view text) override;

  // Once the command has done with the process.
  void announceStop();

private:
  lldb::SBDebugger debugger_;
  lldb::SBTarget target_;
  lldb::SBProcess process_;
  bool hasResumed_ = false;
};

}  // namespace objc_isa
