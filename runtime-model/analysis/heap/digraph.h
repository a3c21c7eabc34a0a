// A directed graph in two arrays, and the searches over it. All are linear, and none recurses.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stdexcept>
#include <vector>

namespace objc_isa {

using NodeId = uint32_t;

class Digraph {
public:
  // Edges go from the node that has yet to be ended.
  void addEdge(NodeId to) { targets_.push_back(to); }
  void endNode() {
    if (targets_.size() > UINT32_MAX) throw std::length_error("the heap has more than 4,294,967,295 references");
    ends_.push_back(static_cast<uint32_t>(targets_.size()));
  }
  // Room that is never used costs no memory, whereas growing would hold two copies.
  void reserve(size_t nodes) {
    ends_.reserve(nodes + 1);
    targets_.reserve(4 * nodes);
  }

  size_t size() const { return ends_.size() - 1; }
  std::span<const NodeId> successors(NodeId node) const {
    return std::span(targets_).subspan(ends_[node], ends_[node + 1] - ends_[node]);
  }
  void prefetch(NodeId node) const { __builtin_prefetch(&ends_[node]); }

private:
  std::vector<uint32_t> ends_{0};
  std::vector<NodeId> targets_;
};

struct GraphCycle {
  std::vector<NodeId> nodes;  // The last leads back to the first.
  size_t componentSize = 0;   // How many nodes both reach it and are reached from it.
};

// Called now and then with the number of nodes visited.
using GraphProgress = std::function<void(uint64_t)>;

// For each strongly connected component with a cycle, the shortest through its lowest wanted node. In order of that
// node. All are wanted if there is no test.
std::vector<GraphCycle> findCycles(const Digraph& graph, const GraphProgress& progress,
                                   const std::function<bool(NodeId)>& isWanted = {});

// Sets the flag of every node that a flagged one leads to.
void spread(const Digraph& graph, std::vector<uint8_t>& flags, const GraphProgress& progress);
std::vector<NodeId> nodesWhere(const std::vector<uint8_t>& flags, bool isSet);

// Some nodes, ascending, numbered by their places in that list, and the edges between them.
Digraph subgraphOf(const Digraph& graph, std::span<const NodeId> nodes);

// A component that no other leads to is at the top. It owns all that it leads to and no earlier one owns.
struct Owners {
  std::vector<NodeId> ownerOf;    // The lowest node of that component.
  std::vector<bool> isAtTop;      // Whether the node is in such a component.
  std::vector<bool> isEntangled;  // Of an owner: whether its component has other nodes.
};
Owners findOwners(const Digraph& graph, const GraphProgress& progress);

// From one of the sources to the goal, both included. Empty if there is none.
std::vector<NodeId> shortestPath(const Digraph& graph, std::span<const NodeId> sources, NodeId goal,
                                 const GraphProgress& progress);

}  // namespace objc_isa
