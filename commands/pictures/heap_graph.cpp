#include "commands/pictures/heap_graph.h"

#include <unordered_set>

#include "commands/output/references.h"

namespace objc_isa {
namespace {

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

}  // namespace

OrError<Status> deliverLinks(const Invocation& call, std::span<const HeapLink> links, std::string_view subject) {
  const Graph graph = graphOfLinks(links, subject);
  if (TRY(pictureWanted(call)) == Picture::Dot) return deliverDot(call, graph);
  return deliverPicture(call, [&](const std::vector<std::string>& notes) { return toColumnSvg(graph, notes); });
}

}  // namespace objc_isa
