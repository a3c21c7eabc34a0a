// What the commands about the heap have in common.
#pragma once

#include "commands/framework/command.h"
#include "runtime-model/analysis/heap/references.h"

namespace objc_isa {

inline constexpr Parameter kUnmanagedParameter{Parameter::Kind::Flag, "--unmanaged",
                                               "Take the ivars of Swift, and of code without ARC, to be strong"};

// Refuses a target without a heap, where finding nothing would mean nothing.
OrError<const Runtime*> runtimeWithHeap(Session& session);

OrError<uint64_t> countOption(const Invocation& call, std::string_view name, uint64_t fallback);
// --limit, where 0 means none.
OrError<uint64_t> limitOption(const Invocation& call, uint64_t fallback);

// The first `limit` of them, with a note if there are more.
template <class Item>
std::span<const Item> firstOf(const std::vector<Item>& items, uint64_t limit, Reply& reply, std::string_view what) {
  if (items.size() <= limit) return items;
  reply.note(fmt::format("only the first {} {} are listed; --limit 0 lists them all", limit, what));
  return std::span(items).first(limit);
}

// The PATTERN operand, as a test of a class's name.
std::function<bool(std::string_view)> classPattern(const Invocation& call);
void noteAll(Reply& reply, const std::vector<std::string>& notes);

// "0x102a44018 aFunction in Scenario"
std::string describeCode(const Runtime& runtime, Address address);
// "0x6000012058a0  Son", "nil"
std::string describeObject(const Runtime& runtime, uint64_t word);

void writeLinks(JsonWriter& json, std::string_view key, std::span<const HeapLink> links);
std::string holderName(const HeapLink& link);
std::string ownershipName(const HeapLink& link);
void addLinkRows(Table& table, std::span<const HeapLink> links);

}  // namespace objc_isa
