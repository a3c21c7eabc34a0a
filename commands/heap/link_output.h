// What `refs`, `cycles` and `leaks` have in common.
#pragma once

#include "commands/pictures/deliver.h"
#include "runtime-model/analysis/heap/retain_cycles.h"

namespace objc_isa {

inline constexpr Parameter kUnmanagedParameter =
    Parameter::flag("--unmanaged", "Take references of unknown ownership, as in code without ARC, to be strong");

inline Following followingOption(const Invocation& call) {
  return call.arguments[kUnmanagedParameter.name] ? Following::Unmanaged : Following::Strong;
}

void writeLinks(JsonWriter& json, std::string_view key, std::span<const HeapLink> links);
// length, entangled, edges
void writeCycle(JsonWriter& json, const RetainCycle& cycle);
Table linkTable(std::span<const HeapLink> links);
Table cycleTable(const RetainCycle& cycle);
// Each holder and each reference is drawn once, and only a strong reference has a solid line. `subject` names the
// targets that hold nothing.
Graph graphOfLinks(std::span<const HeapLink> links, std::string_view subject);

}  // namespace objc_isa
