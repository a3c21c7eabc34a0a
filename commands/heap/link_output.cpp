#include "commands/heap/link_output.h"

#include <fmt/ranges.h>

#include <unordered_set>

#include "commands/output/common.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {
namespace {

std::string_view linkKindName(HeapLink::Kind kind) {
  switch (kind) {
  case HeapLink::Kind::Ivar: return "ivar";
  case HeapLink::Kind::Collection: return "collection";
  case HeapLink::Kind::Block: return "block";
  case HeapLink::Kind::Association: return "association";
  case HeapLink::Kind::Buffer: return "buffer";
  case HeapLink::Kind::Pool: return "pool";
  case HeapLink::Kind::Global: return "global";
  case HeapLink::Kind::ThreadLocal: return "thread-local";
  case HeapLink::Kind::Imp: return "imp";
  case HeapLink::Kind::Kernel: return "kernel";
  case HeapLink::Kind::Stack: return "stack";
  case HeapLink::Kind::Register: return "register";
  case HeapLink::Kind::Heap: break;
  }
  return "heap";
}

std::string holderName(const HeapLink& link) {
  if (link.holder) return withSugar(link.holderLabel);
  if (link.kind == HeapLink::Kind::Imp) return "IMP";
  return std::string(link.kind == HeapLink::Kind::Pool ? "autorelease pool" : linkKindName(link.kind));
}

std::string linkName(const HeapLink& link) {
  if (link.kind == HeapLink::Kind::Heap) return "in no known object";
  return link.method.empty() ? link.name : fmt::format("{} of {}", link.name, link.method);
}

std::string ownershipName(const HeapLink& link) {
  return link.ownership == Ownership::Unknown ? "ownership unknown" : std::string(nameOf(link.ownership));
}

}  // namespace

void writeLinks(JsonWriter& json, std::string_view key, std::span<const HeapLink> links) {
  json.objects(key, links, [&](const HeapLink& link) {
    json.field("kind", linkKindName(link.kind));
    json.field("slot", link.slot ? std::optional(link.slot) : std::nullopt);
    if (link.holder) {
      json.field("holder", link.holder);
      nameField(json, "class", link.holderClass ? link.holderClass->name : "");
      json.field("label", link.holderLabel);
    }
    if (!link.name.empty()) json.field("name", link.name);
    if (link.code) json.field("code", link.code);
    if (!link.method.empty()) json.field("method", link.method);
    json.field("ownership", nameOf(link.ownership));
    json.field("target", link.target);
    if (link.offset != 0) json.count("offset", link.offset);
  });
}

void writeCycle(JsonWriter& json, const RetainCycle& cycle) {
  json.count("length", cycle.length);
  json.count("entangled", cycle.entangled);
  writeLinks(json, "edges", cycle.edges);
}

Table linkTable(std::span<const HeapLink> links) {
  Table table;
  for (const HeapLink& link : links) {
    const Address place = link.holder ? link.holder : link.slot;
    const std::string inside = link.offset == 0 ? "" : fmt::format(", points {} bytes in", link.offset);
    table.add({place ? place.text() : "", holderName(link), linkName(link), ownershipName(link) + inside});
  }
  return table;
}

// That a step of a retain cycle is strong goes without saying.
Table cycleTable(const RetainCycle& cycle) {
  Table table;
  for (const HeapLink& link : cycle.edges) {
    table.add({link.holder.text(), holderName(link), link.name, link.code ? fmt::format("code at {}", link.code) : "",
               link.ownership == Ownership::Strong ? "" : ownershipName(link)});
  }
  std::vector<std::string> ending;
  if (cycle.length > 1) ending.emplace_back(cycle.edges.size() == cycle.length ? "back to the first" : "…");
  if (cycle.entangled > cycle.length)
    ending.push_back(fmt::format("in further cycles with {} more", cycle.entangled - cycle.length));
  if (!ending.empty()) table.add({fmt::to_string(fmt::join(ending, "; "))}, Style::Faint);
  return table;
}

void writeNextForCode(TextWriter& text, const Runtime& runtime, std::span<const RetainCycle* const> cycles) {
  for (const RetainCycle* cycle : cycles) {
    const auto link = std::ranges::find_if(cycle->edges, [](const HeapLink& each) { return bool(each.code); });
    if (link == cycle->edges.end()) continue;
    const Symbol code = runtime.symbols().containing(link->code);
    text.endLine();
    if (code.name.empty() && code.image != nullptr)
      return text.line("Next: to name the code at {}, give --images the dSYM of {}", link->code, code.image->name());
    return text.line("Next: `image lookup -a {}` finds code that may need a weak capture", link->code);
  }
}

std::string stepsOf(const RetainCycle& cycle) {
  constexpr size_t kMostNamed = 6;
  std::vector<std::string_view> names;
  for (const HeapLink& edge : std::span(cycle.edges).first(std::min(cycle.edges.size(), kMostNamed)))
    names.push_back(edge.name);
  return fmt::format("by {}{}", fmt::join(names, ", "), names.size() < cycle.length ? ", …" : "");
}

Graph graphOfLinks(std::span<const HeapLink> links, std::string_view subject) {
  Graph graph;
  graph.direction = "LR";
  std::unordered_set<std::string> drawn;
  const auto addNode = [&](const std::string& id, std::string title, std::string line) {
    if (drawn.insert(id).second) graph.nodes.push_back({id, {std::move(title), std::move(line)}});
  };
  for (const HeapLink& link : links) {
    const std::string place = link.slot ? link.slot.text() : link.name;
    if (!drawn.insert("edge " + place).second) continue;
    const std::string from = link.holder ? link.holder.text() : "slot " + place;
    addNode(from, holderName(link), link.holder ? from : place);
    const bool isStrong = link.ownership == Ownership::Strong;
    graph.edges.push_back({from, link.target.text(),
                           isStrong ? linkName(link) : fmt::format("{} ({})", link.name, ownershipName(link)),
                           !isStrong});
  }
  for (const HeapLink& link : links) addNode(link.target.text(), std::string(subject), link.target.text());
  return graph;
}

}  // namespace objc_isa
