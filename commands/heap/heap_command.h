// What the commands about the heap have in common.
#pragma once

#include "commands/framework/command.h"
#include "commands/framework/operands.h"
#include "commands/output/common.h"
#include "decoder/swift/swift_name.h"
#include "runtime-model/objects/heap.h"

namespace objc_isa {

// Refuses a target without a heap, where finding nothing would mean nothing.
OrError<const Runtime*> runtimeWithHeap(Session& session);

// After a listing: what it may have missed, and why it is an estimate if it is one.
std::vector<std::string> notesOnCount(const Heap& heap);

// The first line of an answer, given what `whyPartial` says. Where part of the heap could not be read, the line says
// so. If no `sought` thing was found in the rest either, there is no verdict.
void writeVerdict(TextWriter& text, std::string_view verdict, const std::optional<std::string>& partial,
                  std::string_view sought, uint64_t found);

// An address and a reason for each.
void writeDamage(JsonWriter& json, std::string_view key, const Process& process, const std::vector<Fault>& faults);

}  // namespace objc_isa
