// A debugger's process as a Source. It keeps what it reads, so it must not outlive one command:
// the user can write to memory between two. The debugger's own cache, which knows of writes,
// makes reading the same ranges again free.
#pragma once

#include <memory>
#include <unordered_map>
#include <unordered_set>

#include "runtime-model/process/sources/debugger.h"

namespace objc_isa {

// What only running can change, and the debugger does not remember. It lasts from command to command.
struct StopMemo {
  std::string stop;
  std::optional<std::vector<DebuggedImage>> images;
  std::optional<std::vector<Region>> regions;
  std::unordered_map<Address, uint64_t> shortReads;  // How much could be read from there.
  std::unordered_set<Address> failedWindows, failedPages;
};

OrError<std::unique_ptr<Source>> openLiveSource(Debugger& debugger, const DebuggerState& state, StopMemo& memo);

}  // namespace objc_isa
