#include "commands/heap/shared.h"

#include "commands/output/common.h"
#include "decoder/support/number.h"
#include "runtime-model/analysis/class_tree.h"
#include "runtime-model/analysis/heap/object_view.h"
#include "runtime-model/analysis/method_search.h"

namespace objc_isa {
namespace {

std::string_view linkKindName(HeapLink::Kind kind) {
  constexpr std::array<std::string_view, 8> kNames{"ivar", "collection", "block", "association",
                                                   "pool", "global",     "stack", "heap"};
  return kNames.at(static_cast<size_t>(kind));
}

}  // namespace

OrError<const Runtime*> runtimeWithHeap(Session& session) {
  const Runtime* runtime = TRY(session.runtime());
  if (!runtime->target().hasRun()) return Error::notFound("a file that has never run has no heap; open a core instead");
  if (!MemoryMap::of(runtime->target()).heap.empty()) return runtime;
  return Error::notFound("there is no heap to search in {}; save a core with --style modified-memory or full",
                         runtime->target().source().info().description);
}

OrError<uint64_t> countOption(const Invocation& call, std::string_view name, uint64_t fallback) {
  const std::optional<std::string>& text = call.arguments[name];
  if (!text) return fallback;
  if (const auto number = parseNumber(*text)) return *number;
  return Error::badInput("{} takes a number from 0 up, not {}", name, *text);
}

OrError<uint64_t> limitOption(const Invocation& call, uint64_t fallback) {
  const uint64_t limit = TRY(countOption(call, "--limit", fallback));
  return limit == 0 ? UINT64_MAX : limit;
}

std::function<bool(std::string_view)> classPattern(const Invocation& call) {
  return matcherFor(call.arguments["PATTERN"].value_or(""));
}

void noteAll(Reply& reply, const std::vector<std::string>& notes) {
  for (const std::string& note : notes) reply.note(note);
}

std::string describeCode(const Runtime& runtime, Address address) {
  const auto [image, symbol] = locateCode(runtime, address);
  if (image == nullptr) return fmt::format("{} in no image", address);
  return fmt::format("{}{}{} in {}", address, symbol.empty() ? "" : " ", symbol, image->name());
}

std::string describeObject(const Runtime& runtime, uint64_t word) {
  return word == 0 ? "nil" : fmt::format("{:#x}  {}", word, summarize(runtime, word));
}

void writeLinks(JsonWriter& json, std::string_view key, std::span<const HeapLink> links) {
  json.objects(key, links, [&](const HeapLink& link) {
    json.field("kind", linkKindName(link.kind));
    json.field("slot", link.slot);
    if (link.holder) {
      json.field("holder", link.holder);
      nameField(json, "class", link.holderClass ? link.holderClass->name : "");
    }
    if (!link.name.empty()) json.field("name", link.name);
    json.field("ownership", nameOf(link.ownership));
    json.field("target", link.target);
  });
}

std::string holderName(const HeapLink& link) {
  if (link.holder) return link.holderClass ? link.holderClass->label() : "an unknown object";
  return std::string(link.kind == HeapLink::Kind::Pool ? "autorelease pool" : linkKindName(link.kind));
}

std::string ownershipName(const HeapLink& link) {
  return link.ownership == Ownership::Unknown ? "ownership unknown" : std::string(nameOf(link.ownership));
}

void addLinkRows(Table& table, std::span<const HeapLink> links) {
  for (const HeapLink& link : links) {
    const std::string name = link.kind == HeapLink::Kind::Heap ? "in no known object" : link.name;
    table.add({(link.holder ? link.holder : link.slot).text(), holderName(link), name, ownershipName(link)});
  }
}

}  // namespace objc_isa
