// What `refs`, `cycles` and `leaks` have in common.
#pragma once

#include "commands/framework/command.h"
#include "runtime-model/analysis/heap/retain_cycles.h"

namespace objc_isa {

inline constexpr Parameter kUnmanagedParameter =
    Parameter::flag("--unmanaged", "Take references of unknown ownership, as in code without ARC, to be strong");

inline Following followingOption(const Invocation& call) {
  return call.arguments[kUnmanagedParameter.name] ? Following::Unmanaged : Following::Strong;
}

// length, entangled, edges
void writeCycle(JsonWriter& json, const RetainCycle& cycle);
// `cycle`: an object of those, or null.
void writeCycleField(JsonWriter& json, const std::optional<RetainCycle>& cycle);
Table cycleTable(const RetainCycle& cycle);

}  // namespace objc_isa
