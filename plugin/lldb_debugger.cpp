#include "lldb_debugger.h"

#include <dlfcn.h>
#include <lldb/API/SBAddress.h>
#include <lldb/API/SBBreakpoint.h>
#include <lldb/API/SBBroadcaster.h>
#include <lldb/API/SBError.h>
#include <lldb/API/SBEvent.h>
#include <lldb/API/SBFile.h>
#include <lldb/API/SBFileSpec.h>
#include <lldb/API/SBFrame.h>
#include <lldb/API/SBMemoryRegionInfo.h>
#include <lldb/API/SBMemoryRegionInfoList.h>
#include <lldb/API/SBModule.h>
#include <lldb/API/SBSection.h>
#include <lldb/API/SBSymbol.h>
#include <lldb/API/SBThread.h>
#include <lldb/API/SBValue.h>

#include <array>
#include <cstring>
#include <list>
#include <mutex>

#include "lldb_variables.h"
#include "runtime-model/analysis/dispatch/receiver_filter.h"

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

std::optional<uint64_t> wordIn(lldb::SBValue value) {
  lldb::SBError error;
  const uint64_t word = value.GetValueAsUnsigned(error);
  return value.IsValid() && error.Success() ? std::optional(word) : std::nullopt;
}

Range rangeOf(lldb::SBMemoryRegionInfo& info) {
  return {Address(info.GetRegionBase()), info.GetRegionEnd() - info.GetRegionBase()};
}

struct Baton {
  ReceiverFilter filter;
  uint32_t process = 0;  // The filter's addresses mean nothing in another.
};

// LLDB never says that it has done with a baton, and may call back while it exits, so none is ever freed.
Baton* keepForEver(Baton baton) {
  static auto* const kept = new std::pair<std::mutex, std::list<Baton>>();
  const std::scoped_lock lock(kept->first);
  return &kept->second.emplace_back(std::move(baton));
}

bool shouldStop(void* baton, lldb::SBProcess& process, lldb::SBThread& thread,
                lldb::SBBreakpointLocation& /*location*/) {
  const Baton& kept = *static_cast<const Baton*>(baton);
  if (process.GetUniqueID() != kept.process) return true;
  const auto readRegister = [&](const std::string& name) {
    return wordIn(thread.GetFrameAtIndex(0).FindRegister(name.c_str()));
  };
  const auto readWord = [&](uint64_t address) {
    lldb::SBError error;
    const uint64_t word = process.ReadUnsignedFromMemory(address, static_cast<uint32_t>(kept.filter.wordSize), error);
    return error.Success() ? std::optional(word) : std::nullopt;
  };
  try {
    return kept.filter.admits(readRegister, readWord);
  } catch (const std::exception&) {
    return true;
  }
}

}  // namespace

LldbDebugger::LldbDebugger(const lldb::SBDebugger& debugger)
    : debugger_(debugger), target_(debugger_.GetSelectedTarget()), process_(target_.GetProcess()) {}

DebuggerState LldbDebugger::state() {
  DebuggerState state;
  const lldb::StateType now = process_.GetState();
  if (now == lldb::eStateInvalid || now == lldb::eStateExited || now == lldb::eStateDetached) {
    state.triple = textOf(target_.GetTriple());
    state.binary = pathOf(target_.GetExecutable());
    return state;
  }
  state.process =
      lldb::SBDebugger::StateIsStoppedState(now) ? DebuggerState::Process::Stopped : DebuggerState::Process::Running;
  state.triple = textOf(target_.GetTriple());
  state.identity = std::to_string(process_.GetUniqueID());
  state.stop = fmt::format("{} {} {}", process_.GetUniqueID(), process_.GetStopID(true), target_.GetNumModules());
  state.threadCount = process_.GetNumThreads();
  for (size_t index = 0; index < state.threadCount; ++index) {
    if (process_.GetThreadAtIndex(index) == process_.GetSelectedThread()) state.selectedThread = index;
  }
  const std::string plugin(textOf(process_.GetPluginName()));
  state.isCore = plugin.ends_with("-core") || plugin == "minidump";
  if (state.isCore) state.coreFile = coreFileOf(process_);
  return state;
}

std::vector<DebuggedImage> LldbDebugger::images() {
  std::vector<DebuggedImage> images;
  for (uint32_t index = 0, count = target_.GetNumModules(); index < count; ++index) {
    const lldb::SBModule module = target_.GetModuleAtIndex(index);
    const lldb::addr_t header = module.GetObjectFileHeaderAddress().GetLoadAddress(target_);
    if (header == LLDB_INVALID_ADDRESS) continue;
    images.push_back({pathOf(module.GetPlatformFileSpec()), pathOf(module.GetFileSpec()),
                      Uuid::parse(textOf(module.GetUUIDString())), Address(header)});
  }
  return images;
}

std::optional<KnownPlace> LldbDebugger::placeOf(Address address) {
  lldb::SBAddress resolved = target_.ResolveLoadAddress(address.value());
  const lldb::addr_t header = resolved.GetModule().GetObjectFileHeaderAddress().GetLoadAddress(target_);
  if (header == LLDB_INVALID_ADDRESS || textOf(resolved.GetSection().GetName()) == "__LINKEDIT") return std::nullopt;
  lldb::SBSymbol symbol = resolved.GetSymbol();
  // LLDB makes up names for stubs, and for functions that have none.
  if (symbol.GetType() == lldb::eSymbolTypeTrampoline || symbol.IsSynthetic() ||
      symbol.GetStartAddress().GetLoadAddress(target_) != address.value())
    return KnownPlace{Address(header), ""};
  return KnownPlace{Address(header),
                    textOf(symbol.GetMangledName() != nullptr ? symbol.GetMangledName() : symbol.GetName())};
}

std::optional<Address> LldbDebugger::findSymbol(Address image, std::string_view name) {
  lldb::SBSymbol symbol = target_.ResolveLoadAddress(image.value()).GetModule().FindSymbol(std::string(name).c_str());
  const lldb::addr_t start = symbol.GetStartAddress().GetLoadAddress(target_);
  if (start == LLDB_INVALID_ADDRESS || symbol.GetType() == lldb::eSymbolTypeTrampoline) return std::nullopt;
  return Address(start);
}

std::vector<Region> LldbDebugger::regions() {
  std::vector<Region> regions;
  lldb::SBMemoryRegionInfoList list = process_.GetMemoryRegions();
  lldb::SBMemoryRegionInfo info;
  for (uint32_t index = 0; list.GetMemoryRegionAtIndex(index, info); ++index) {
    if (!info.IsReadable()) continue;
    Region& region = regions.emplace_back(Region{rangeOf(info), info.IsWritable(), info.IsExecutable()});
    if (!info.HasDirtyMemoryPageList() || info.GetPageSize() <= 0) continue;
    region.dirty.emplace();
    for (uint32_t page = 0, count = info.GetNumDirtyPages(); page < count; ++page)
      region.addDirtyPage({Address(info.GetDirtyPageAddressAtIndex(page)), static_cast<uint64_t>(info.GetPageSize())});
  }
  return regions;
}

std::optional<Extent> LldbDebugger::extentAt(Address address) {
  lldb::SBMemoryRegionInfo info;
  if (process_.GetMemoryRegionInfo(address.value(), info).Fail()) return std::nullopt;
  return Extent{rangeOf(info), info.IsReadable()};
}

// A process whose link has dropped is still "stopped" to LLDB. Only the wording of the error tells.
std::optional<size_t> LldbDebugger::read(Address address, std::span<uint8_t> into) {
  lldb::SBError error;
  const size_t size = process_.ReadMemory(address.value(), into.data(), into.size(), error);
  if (size != 0) return size;
  const bool isLost = textOf(error.GetCString()).starts_with("failed to send packet") ||
                      !lldb::SBDebugger::StateIsStoppedState(process_.GetState());
  return isLost ? std::nullopt : std::optional(size);
}

std::optional<uint64_t> LldbDebugger::registerValue(std::optional<size_t> thread, std::string_view name) {
  lldb::SBFrame frame =
      thread ? process_.GetThreadAtIndex(*thread).GetFrameAtIndex(0) : process_.GetSelectedThread().GetSelectedFrame();
  return wordIn(frame.FindRegister(std::string(name).c_str()));
}

std::optional<Variable> LldbDebugger::variable(std::string_view path) {
  return findVariable(target_, process_.GetSelectedThread().GetSelectedFrame(), std::string(path));
}

std::string LldbDebugger::runTo(std::span<const Address> addresses) {
  std::vector<lldb::break_id_t> breakpoints;
  std::string problem;
  for (const Address address : addresses) {
    lldb::SBBreakpoint breakpoint = target_.BreakpointCreateByAddress(address.value());
    breakpoint.SetOneShot(true);
    breakpoint.SetThreadID(process_.GetSelectedThread().GetThreadID());
    breakpoints.push_back(breakpoint.GetID());
    if (breakpoint.GetNumResolvedLocations() == 0) problem = "a breakpoint cannot be set there";
  }
  if (problem.empty()) {
    const bool wasAsync = debugger_.GetAsync();
    debugger_.SetAsync(false);
    if (const lldb::SBError error = process_.Continue(); error.Fail()) problem = textOf(error.GetCString());
    debugger_.SetAsync(wasAsync);
    hasResumed_ = hasResumed_ || problem.empty();
  }
  for (const lldb::break_id_t breakpoint : breakpoints) target_.BreakpointDelete(breakpoint);
  return problem;
}

std::optional<uint64_t> LldbDebugger::breakAt(Address address, const ReceiverFilter* filter) {
  lldb::SBBreakpoint breakpoint = target_.BreakpointCreateByAddress(address.value());
  if (breakpoint.GetNumResolvedLocations() == 0) {
    target_.BreakpointDelete(breakpoint.GetID());
    return std::nullopt;
  }
  if (filter != nullptr) breakpoint.SetCallback(shouldStop, keepForEver({*filter, process_.GetUniqueID()}));
  return static_cast<uint64_t>(breakpoint.GetID());
}

// To wait for a stop is to take its event, which an IDE's listener then never gets. So the last is sent again.
void LldbDebugger::announceStop() {
  if (!hasResumed_ || !debugger_.GetAsync()) return;
  process_.GetBroadcaster().BroadcastEvent(process_.GetStopEventForStopID(process_.GetStopID()));
}

bool LldbDebugger::isInterrupted() { return debugger_.InterruptRequested(); }

void LldbDebugger::showStatus(std::string_view text) {
  lldb::SBFile file = debugger_.GetErrorFile();
  size_t written = 0;
  file.Write(asBytes(text).data(), text.size(), &written);
  file.Flush();
}

}  // namespace objc_isa
