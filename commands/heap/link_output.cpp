#include "commands/heap/link_output.h"

#include <fmt/ranges.h>

#include <unordered_set>

#include "commands/output/common.h"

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
  if (link.holder) return link.holderLabel;
  if (link.kind == HeapLink::Kind::Imp) return "the IMP of";
  return std::string(link.kind == HeapLink::Kind::Pool ? "autorelease pool" : linkKindName(link.kind));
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
    const std::string name = link.kind == HeapLink::Kind::Heap ? "in no known object" : link.name;
    const Address place = link.holder ? link.holder : link.slot;
    const std::string inside = link.offset == 0 ? "" : fmt::format(", points {} bytes in", link.offset);
    table.add({place ? place.text() : "", holderName(link), name, ownershipName(link) + inside});
  }
  return table;
}

Table cycleTable(const RetainCycle& cycle) {
  Table table = linkTable(cycle.edges);
  const size_t others = cycle.entangled - cycle.length;
  const std::string further = others == 0 ? "" : fmt::format("; in further cycles with {} more", others);
  table.add({(cycle.edges.size() == cycle.length ? "back to the first" : "…") + further}, Style::Faint);
  return table;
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
                           isStrong ? link.name : fmt::format("{} ({})", link.name, ownershipName(link)), !isStrong});
  }
  for (const HeapLink& link : links) addNode(link.target.text(), std::string(subject), link.target.text());
  return graph;
}

}  // namespace objc_isa
