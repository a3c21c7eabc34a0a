// A debugger's process as a Source. It keeps what it reads, so it must not outlive one command:
// the user can write to memory between two. The debugger's own cache, which knows of writes,
// makes reading the same ranges again free.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <unordered_map>

#include "runtime-model/process/memory/mapped_file.h"
#include "runtime-model/process/sources/debugger.h"

namespace objc_isa {

// What only running can change, and the debugger does not remember. It lasts from command to command.
// A read that failed is not among that, unless the region list says why.
struct StopMemo {
  std::string stop;
  std::optional<std::vector<DebuggedImage>> images;
  std::optional<std::vector<Region>> regions;
  std::map<Address, Extent> extents;                 // By their ends.
  std::unordered_map<Address, uint64_t> shortReads;  // How much to ask for there, so that the debugger's cache answers.
};

// What lasts for as long as the debugger does.
struct DebuggerMemo {
  StopMemo atStop;
  std::map<std::string, FileStamp> cores;  // By DebuggerState::identity.
  std::vector<std::string> usualImages;    // From `set`.
  std::set<std::string> notesSaid;
};

// Its reads throw SourceFailure once the link is lost.
OrError<std::unique_ptr<Source>> openLiveSource(Debugger& debugger, const DebuggerState& state, StopMemo& memo);

// The debugger gives only the path of its core, which may name another file by now. `core` is what is there.
OrError<void> checkIsDebuggersCore(const Source& core, Debugger& debugger, const DebuggerState& state,
                                   DebuggerMemo& memo);

}  // namespace objc_isa
