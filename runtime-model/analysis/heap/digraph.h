// A directed graph in two arrays, and the searches over it. All are linear, and none recurses.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

namespace objc_isa {

using NodeId = uint32_t;

class Digraph {
public:
  // Edges go from the node that has yet to be ended.
  void addEdge(NodeId to) { targets_.push_back(to); }
  void endNode() { ends_.push_back(targets_.size()); }

  size_t size() const { return ends_.size() - 1; }
  std::span<const NodeId> successors(NodeId node) const {
    return std::span(targets_).subspan(ends_[node], ends_[node + 1] - ends_[node]);
  }

private:
  std::vector<size_t> ends_{0};
  std::vector<NodeId> targets_;
};

struct GraphCycle {
  std::vector<NodeId> nodes;  // The last leads back to the first.
  size_t componentSize = 0;   // How many nodes both reach it and are reached from it.
};

// Called now and then with the number of nodes visited.
using GraphProgress = std::function<void(uint64_t)>;

// For each strongly connected component with a cycle, the shortest through its lowest node. In order of that node.
std::vector<GraphCycle> findCycles(const Digraph& graph, const GraphProgress& progress);
// From one of the sources to the goal, both included. Empty if there is none.
std::vector<NodeId> shortestPath(const Digraph& graph, std::span<const NodeId> sources, NodeId goal,
                                 const GraphProgress& progress);

}  // namespace objc_isa
