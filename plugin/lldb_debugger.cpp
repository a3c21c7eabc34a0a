#include "lldb_debugger.h"

#include <dlfcn.h>
#include <lldb/API/SBAddress.h>
#include <lldb/API/SBError.h>
#include <lldb/API/SBFileSpec.h>
#include <lldb/API/SBFrame.h>
#include <lldb/API/SBModule.h>
#include <lldb/API/SBThread.h>
#include <lldb/API/SBValue.h>

#include <array>
#include <cstring>

namespace objc_isa {
namespace {

std::string textOf(const char* text) { return text != nullptr ? text : ""; }

std::string pathOf(const lldb::SBFileSpec& file) {
  std::array<char, 4096> path{};
  file.GetPath(path.data(), path.size());
  return path.data();
}

// SBProcess::GetCoreFile came in LLDB 19, and calling what an LLDB lacks kills it.
std::string coreFileOf(lldb::SBProcess& process) {
  using Call = lldb::SBFileSpec (*)(lldb::SBProcess*);
  const auto call = reinterpret_cast<Call>(dlsym(RTLD_DEFAULT, "_ZN4lldb9SBProcess11GetCoreFileEv"));
  return call != nullptr ? pathOf(call(&process)) : "";
}

DebuggedImage imageOf(const lldb::SBModule& module, const lldb::SBTarget& target) {
  DebuggedImage image;
  image.path = pathOf(module.GetPlatformFileSpec());
  const lldb::addr_t header = module.GetObjectFileHeaderAddress().GetLoadAddress(target);
  image.address = Address(header == LLDB_INVALID_ADDRESS ? 0 : header);
  image.uuid = Uuid::parse(textOf(module.GetUUIDString()));
  return image;
}

std::optional<uint64_t> wordIn(lldb::SBValue value) {
  lldb::SBError error;
  const uint64_t word = value.GetValueAsUnsigned(error);
  return value.IsValid() && error.Success() ? std::optional(word) : std::nullopt;
}

}  // namespace

LldbDebugger::LldbDebugger(const lldb::SBDebugger& debugger)
    : debugger_(debugger), target_(debugger_.GetSelectedTarget()), process_(target_.GetProcess()) {}

bool LldbDebugger::hasProcess() {
  const lldb::StateType state = process_.GetState();
  return state != lldb::eStateInvalid && state != lldb::eStateExited && state != lldb::eStateDetached;
}

std::string LldbDebugger::triple() { return textOf(target_.GetTriple()); }

OrError<DebuggedProcess> LldbDebugger::process() {
  if (!hasProcess()) return Error::badInput("there is no process: run or attach to one, or open a core");
  if (!lldb::SBDebugger::StateIsStoppedState(process_.GetState()))
    return Error::badInput("the process is running: stop it first");
  DebuggedProcess process;
  process.isCore = textOf(process_.GetPluginName()).ends_with("-core");
  if (process.isCore) process.coreFile = coreFileOf(process_);
  for (uint32_t index = 0, count = target_.GetNumModules(); index < count; ++index) {
    DebuggedImage image = imageOf(target_.GetModuleAtIndex(index), target_);
    if (image.address) process.images.push_back(std::move(image));
  }
  return process;
}

size_t LldbDebugger::read(Address address, std::span<uint8_t> into) {
  lldb::SBError error;
  return process_.ReadMemory(address.value(), into.data(), into.size(), error);
}

std::optional<uint64_t> LldbDebugger::registerValue(std::string_view name) {
  return wordIn(process_.GetSelectedThread().GetSelectedFrame().FindRegister(std::string(name).c_str()));
}

// Asking for a dynamic type could make LLDB run code in the process.
std::optional<uint64_t> LldbDebugger::variableValue(std::string_view path) {
  lldb::SBFrame frame = process_.GetSelectedThread().GetSelectedFrame();
  return wordIn(frame.GetValueForVariablePath(std::string(path).c_str(), lldb::eNoDynamicValues));
}

bool LldbDebugger::isInterrupted() { return wasInterrupted_ = wasInterrupted_ || debugger_.InterruptRequested(); }

}  // namespace objc_isa
