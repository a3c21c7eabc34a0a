// What the commands about the heap have in common.
#pragma once

#include "commands/framework/command.h"
#include "commands/framework/operands.h"
#include "commands/output/common.h"
#include "runtime-model/objects/heap.h"

namespace objc_isa {

// Refuses a target without a heap, where finding nothing would mean nothing.
OrError<const Runtime*> runtimeWithHeap(Session& session);

// After a listing: what it may have missed, and why it is an estimate if it is one.
std::vector<std::string> notesOnCount(const Heap& heap);

// An address and a reason for each.
void writeDamage(JsonWriter& json, std::string_view key, const Process& process, const std::vector<Fault>& faults);

}  // namespace objc_isa
