// What `refs`, `cycles` and `leaks` have in common.
#pragma once

#include <unordered_map>

#include "commands/pictures/deliver.h"
#include "decoder/swift/swift_name.h"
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
// One line on the first block or closure in `cycles`, if they have any, after an empty one.
void writeNextForCode(TextWriter& text, const Runtime& runtime, std::span<const RetainCycle* const> cycles);
// "by next, owner"
std::string stepsOf(const RetainCycle& cycle);

// Each group's description. Where two are the same, `detailOf` tells them apart.
template <class Group, class Detail>
std::vector<std::string> distinctHeadings(const std::vector<Group>& groups, Detail detailOf) {
  std::unordered_map<std::string_view, size_t> uses;  // NOLINT(misc-const-correctness): the template changes it.
  for (const Group& group : groups) ++uses[group.description];
  std::vector<std::string> headings;
  headings.reserve(groups.size());
  for (const Group& group : groups)
    headings.push_back(withSugar(group.description) + (uses[group.description] == 1 ? "" : ", " + detailOf(group)));
  return headings;
}

// Each holder and each reference is drawn once, and only a strong reference has a solid line. `subject` names the
// targets that hold nothing.
Graph graphOfLinks(std::span<const HeapLink> links, std::string_view subject);

}  // namespace objc_isa
