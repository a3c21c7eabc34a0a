// What the commands about the heap have in common.
#pragma once

#include "commands/framework/command.h"
#include "commands/framework/operands.h"
#include "commands/output/references.h"
#include "runtime-model/objects/heap.h"

namespace objc_isa {

// Refuses a target without a heap, where finding nothing would mean nothing.
OrError<const Runtime*> runtimeWithHeap(Session& session);

// After a listing: what it may have missed, and why it is an estimate if it is one.
std::vector<std::string> notesOnCount(const Heap& heap);

inline void noteLimit(Reply& reply, uint64_t limit, std::string_view what) {
  reply.note(fmt::format("only the first {} {} are listed; --limit 0 lists them all", limit, what));
}

// The first `limit` of them, with a note if there are more.
template <class Item>
std::span<const Item> firstOf(const std::vector<Item>& items, uint64_t limit, Reply& reply, std::string_view what) {
  if (items.size() <= limit) return items;
  noteLimit(reply, limit, what);
  return std::span(items).first(limit);
}

}  // namespace objc_isa
