#include "commands/pictures/heap_graph.h"

#include <unordered_set>

#include "commands/output/references.h"
#include "runtime-model/objects/object_view.h"

namespace objc_isa {

Graph graphOfLinks(const Runtime& runtime, std::span<const HeapLink> links) {
  Graph graph;
  graph.direction = "LR";
  std::unordered_set<Address> objects;
  std::unordered_set<Address> slots;
  const auto nodeOf = [&](Address object) {
    if (objects.insert(object).second)
      graph.nodes.push_back({object.text(), {summarize(runtime, object.value()), object.text()}});
    return object.text();
  };
  for (const HeapLink& link : links) {
    if (!slots.insert(link.slot).second) continue;
    const std::string from = link.holder ? nodeOf(link.holder) : "slot " + link.slot.text();
    if (!link.holder) graph.nodes.push_back({from, {holderName(link), link.slot.text()}});
    const bool isStrong = link.ownership == Ownership::Strong;
    graph.edges.push_back({from, nodeOf(link.target),
                           isStrong ? link.name : fmt::format("{} ({})", link.name, ownershipName(link)), !isStrong});
  }
  return graph;
}

}  // namespace objc_isa
