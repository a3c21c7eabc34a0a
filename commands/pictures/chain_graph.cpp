#include "commands/pictures/graph.h"

namespace objc_isa {
namespace {

std::string idOf(Address address) { return address ? address.text() : "nil"; }

void addChainNode(Graph& graph, const Chain& chain, const ChainNode& node, int column, int level) {
  const Address address = node.cls.address;
  const bool isBroken = chain.isBroken(address, Link::Bits) || chain.isBroken(address, Link::Cache);
  graph.nodes.push_back({idOf(address), {node.label(), address.text()}, isBroken, column, level});
  if (!node.links) return;
  // A metaclass in a missing library has no address worth showing.
  if (chain.external != nullptr && node.cls.isMeta && !chain.has(node.links->isa)) {
    if (chain.has(node.links->superclass)) graph.edges.push_back({idOf(address), idOf(node.links->superclass), ""});
    return;
  }
  graph.edges.push_back({idOf(address), idOf(node.links->isa), "isa", true, chain.isBroken(address, Link::Isa)});
  graph.edges.push_back(
      {idOf(address), idOf(node.links->superclass), "", false, chain.isBroken(address, Link::Superclass)});
}

}  // namespace

Graph chainGraph(std::optional<Address> instance, const Chain& chain) {
  Graph graph;
  graph.direction = "BT";
  const bool leavesFiles = chain.beyond && chain.external != nullptr;
  const int foot = static_cast<int>(chain.rows.size()) + (leavesFiles ? 1 : 0);
  for (const Chain::Row& row : chain.rows) {
    const int level = foot - static_cast<int>(graph.rows.size());
    addChainNode(graph, chain, row.cls, 1, level);
    graph.rows.push_back({idOf(row.cls.cls.address)});
    if (!row.metaclass || chain.isBroken(row.cls.cls.address, Link::Isa)) continue;
    addChainNode(graph, chain, *row.metaclass, 2, level);
    graph.rows.back().push_back(idOf(row.metaclass->cls.address));
  }
  if (leavesFiles)
    graph.nodes.push_back({idOf(chain.beyond->address),
                           {chain.beyond->label(), std::string(chain.external->libraryName())},
                           false,
                           1,
                           1});
  if (instance && !chain.rows.empty()) {
    graph.nodes.push_back({idOf(*instance), {"instance", instance->text()}, false, 0, foot});
    graph.edges.push_back({idOf(*instance), graph.rows.front().front(), "isa", true});
    graph.rows.front().push_back(idOf(*instance));
  }
  return graph;
}

}  // namespace objc_isa
