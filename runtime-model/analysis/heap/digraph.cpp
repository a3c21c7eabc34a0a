#include "runtime-model/analysis/heap/digraph.h"

#include <algorithm>
#include <utility>

namespace objc_isa {
namespace {

constexpr NodeId kNoNode = UINT32_MAX;
constexpr uint64_t kProgressStride = 1 << 16;

// Tarjan's algorithm. Gives each node the id of its component's first-visited node.
std::vector<NodeId> componentsOf(const Digraph& graph, const GraphProgress& progress) {
  struct Frame {
    NodeId node;
    NodeId lowest;
    uint32_t nextEdge;
  };
  std::vector<NodeId> order(graph.size(), kNoNode);
  std::vector<NodeId> component(graph.size(), kNoNode);
  std::vector<NodeId> open;
  std::vector<Frame> frames;
  NodeId visited = 0;
  const auto enter = [&](NodeId node) {
    if (visited % kProgressStride == 0) progress(visited);
    order[node] = visited;
    frames.push_back({node, visited++, 0});
    open.push_back(node);
  };
  const auto leave = [&] {
    const Frame frame = frames.back();
    frames.pop_back();
    if (!frames.empty()) frames.back().lowest = std::min(frames.back().lowest, frame.lowest);
    for (; frame.lowest == order[frame.node] && component[frame.node] == kNoNode; open.pop_back())
      component[open.back()] = frame.node;
  };
  for (NodeId root = 0; root < graph.size(); ++root) {
    if (order[root] == kNoNode) enter(root);
    while (!frames.empty()) {
      Frame& frame = frames.back();
      const std::span<const NodeId> successors = graph.successors(frame.node);
      if (frame.nextEdge == successors.size()) {
        leave();
      } else if (const NodeId next = successors[frame.nextEdge++]; order[next] == kNoNode) {
        enter(next);
      } else if (component[next] == kNoNode) {
        frame.lowest = std::min(frame.lowest, order[next]);
      }
    }
  }
  return component;
}

// The shortest path from a source to a node with an edge to the goal. `parents` must be clear where it may go.
template <class Allowed>
std::vector<NodeId> pathToHolder(const Digraph& graph, std::span<const NodeId> sources, NodeId goal, Allowed isAllowed,
                                 std::vector<NodeId>& parents, const GraphProgress& progress) {
  std::vector<NodeId> queue;
  for (const NodeId source : sources) {
    if (std::exchange(parents[source], source) == kNoNode) queue.push_back(source);
  }
  for (size_t index = 0; index < queue.size(); ++index) {
    if ((index + 1) % kProgressStride == 0) progress(index);
    const NodeId node = queue[index];
    for (const NodeId next : graph.successors(node)) {
      if (next == goal) {
        std::vector<NodeId> path{node};
        while (parents[path.back()] != path.back()) path.push_back(parents[path.back()]);
        std::ranges::reverse(path);
        return path;
      }
      if (!isAllowed(next) || parents[next] != kNoNode) continue;
      parents[next] = node;
      queue.push_back(next);
    }
  }
  return {};
}

}  // namespace

std::vector<GraphCycle> findCycles(const Digraph& graph, const GraphProgress& progress,
                                   const std::function<bool(NodeId)>& isWanted) {
  const std::vector<NodeId> component = componentsOf(graph, progress);
  std::vector<NodeId> sizes(graph.size());
  for (const NodeId each : component) ++sizes[each];
  std::vector<NodeId> parents(graph.size(), kNoNode);
  std::vector<GraphCycle> cycles;
  for (NodeId node = 0; node < graph.size(); ++node) {
    if (node % kProgressStride == 0) progress(node);
    if (isWanted && !isWanted(node)) continue;
    const size_t size = std::exchange(sizes[component[node]], 0);
    if (size == 0) continue;
    const auto isInside = [&](NodeId other) { return component[other] == component[node]; };
    if (std::ranges::any_of(graph.successors(node), isInside))
      cycles.push_back({pathToHolder(graph, {&node, 1}, node, isInside, parents, progress), size});
  }
  return cycles;
}

void spread(const Digraph& graph, std::vector<uint8_t>& flags, const GraphProgress& progress) {
  // Going through the nodes in order reads the graph in order. Only a node that has been passed goes on the stack.
  std::vector<NodeId> stack;
  uint64_t visited = 0;
  for (NodeId next = 0; next < graph.size(); ++next) {
    if (flags[next] != 0) stack.push_back(next);
    while (!stack.empty()) {
      if (visited++ % kProgressStride == 0) progress(visited);
      const NodeId node = stack.back();
      stack.pop_back();
      for (const NodeId to : graph.successors(node)) {
        if (std::exchange(flags[to], 1) == 0 && to < next) stack.push_back(to);
      }
    }
  }
}

std::vector<NodeId> nodesWhere(const std::vector<uint8_t>& flags, bool isSet) {
  std::vector<NodeId> nodes;
  for (NodeId node = 0; node < flags.size(); ++node) {
    if ((flags[node] != 0) == isSet) nodes.push_back(node);
  }
  return nodes;
}

Digraph subgraphOf(const Digraph& graph, std::span<const NodeId> nodes) {
  Digraph part;
  for (const NodeId node : nodes) {
    for (const NodeId to : graph.successors(node)) {
      const auto found = std::ranges::lower_bound(nodes, to);
      if (found != nodes.end() && *found == to) part.addEdge(static_cast<NodeId>(found - nodes.begin()));
    }
    part.endNode();
  }
  return part;
}

Owners findOwners(const Digraph& graph, const GraphProgress& progress) {
  const std::vector<NodeId> component = componentsOf(graph, progress);
  std::vector<bool> isLedTo(graph.size());
  for (NodeId node = 0; node < graph.size(); ++node) {
    for (const NodeId to : graph.successors(node)) {
      if (component[to] != component[node]) isLedTo[component[to]] = true;
    }
  }
  Owners owners{std::vector(graph.size(), kNoNode), std::vector<bool>(graph.size()), std::vector<bool>(graph.size())};
  std::vector<NodeId> stack;
  for (NodeId owner = 0; owner < graph.size(); ++owner) {
    if (owner % kProgressStride == 0) progress(owner);
    if (isLedTo[component[owner]]) continue;
    owners.isAtTop[owner] = true;
    if (owners.ownerOf[owner] != kNoNode) {
      owners.isEntangled[owners.ownerOf[owner]] = true;
      continue;
    }
    owners.ownerOf[owner] = owner;
    for (stack.push_back(owner); !stack.empty();) {
      const NodeId node = stack.back();
      stack.pop_back();
      for (const NodeId to : graph.successors(node)) {
        if (owners.ownerOf[to] != kNoNode) continue;
        owners.ownerOf[to] = owner;
        stack.push_back(to);
      }
    }
  }
  return owners;
}

std::vector<NodeId> shortestPath(const Digraph& graph, std::span<const NodeId> sources, NodeId goal,
                                 const GraphProgress& progress) {
  if (std::ranges::find(sources, goal) != sources.end()) return {goal};
  std::vector<NodeId> parents(graph.size(), kNoNode);
  std::vector<NodeId> path = pathToHolder(graph, sources, goal, [](NodeId) { return true; }, parents, progress);
  if (!path.empty()) path.push_back(goal);
  return path;
}

}  // namespace objc_isa
