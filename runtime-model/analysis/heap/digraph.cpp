#include "runtime-model/analysis/heap/digraph.h"

#include <algorithm>
#include <map>
#include <utility>

namespace objc_isa {
namespace {

constexpr NodeId kNoNode = UINT32_MAX;
constexpr uint64_t kProgressStride = 1 << 16;
constexpr size_t kEdgesAhead = 8;
// A prime, so that no pattern of allocation keeps the landmarks off a list.
constexpr NodeId kLandmarkSpacing = 251;
constexpr NodeId kLongestCachedStep = 1 << 15;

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

// Calls `visit(index of a node, one of its successors)`. The more nodes there are, the more cache misses overlap.
template <class Visit>
void forEachEdgeFrom(const Digraph& graph, std::span<const NodeId> nodes, Visit visit) {
  for (size_t index = 0; index < nodes.size(); ++index) {
    if (index + (2 * kEdgesAhead) < nodes.size()) graph.prefetch(nodes[index + (2 * kEdgesAhead)]);
    if (index + kEdgesAhead < nodes.size()) __builtin_prefetch(graph.successors(nodes[index + kEdgesAhead]).data());
    for (const NodeId to : graph.successors(nodes[index])) visit(index, to);
  }
}

// Some of the landmarks that each landmark leads to. The walks from all of them advance together.
std::multimap<NodeId, NodeId> findShortcuts(const Digraph& graph, const GraphProgress& progress) {
  std::multimap<NodeId, NodeId> shortcuts;
  std::vector<bool> isSeen(graph.size());
  std::vector<NodeId> level;
  for (size_t node = 0; node < graph.size(); node += kLandmarkSpacing) level.push_back(static_cast<NodeId>(node));
  uint64_t visited = 0;
  for (std::vector<NodeId> origins = level; level.size() > kEdgesAhead;) {
    progress(visited += level.size());
    std::vector<NodeId> next;
    std::vector<NodeId> nextOrigins;
    forEachEdgeFrom(graph, level, [&](size_t index, NodeId to) {
      if (isSeen[to]) return;
      isSeen[to] = true;
      if (to % kLandmarkSpacing == 0) {
        shortcuts.emplace(origins[index], to);
      } else {
        next.push_back(to);
        nextOrigins.push_back(origins[index]);
      }
    });
    level = std::move(next);
    origins = std::move(nextOrigins);
  }
  return shortcuts;
}

}  // namespace

std::vector<GraphCycle> findCycles(const Digraph& graph, const GraphProgress& progress,
                                   const std::function<bool(NodeId)>& isWanted) {
  const std::vector<NodeId> component = componentsOf(graph, progress);
  std::vector<NodeId> sizes(graph.size());
  for (const NodeId each : component) ++sizes[each];
  std::vector<NodeId> parents(graph.size(), kNoNode);
  std::vector<GraphCycle> cycles;
  cycles.reserve(std::ranges::count_if(sizes, [](NodeId size) { return size > 1; }));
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

// Each step along a scattered list waits for memory. Once there have been many such, shortcuts let the search run
// ahead, so that it walks hundreds of the list's stretches at once.
void spread(const Digraph& graph, std::vector<uint8_t>& flags, const GraphProgress& progress) {
  std::multimap<NodeId, NodeId> shortcuts;
  std::vector<NodeId> next;
  const auto reach = [&](NodeId node) {
    if (std::exchange(flags[node], 1) == 0) next.push_back(node);
  };
  uint64_t visited = 0;
  uint64_t waits = 0;
  for (std::vector<NodeId> level = nodesWhere(flags, true); !level.empty(); level.swap(next)) {
    next.clear();
    forEachEdgeFrom(graph, level, [&](size_t /*index*/, NodeId to) {
      if (visited++ % kProgressStride == 0) progress(std::min(visited, uint64_t{graph.size()}));
      reach(to);
    });
    for (const NodeId node : level) {
      if (shortcuts.empty() || node % kLandmarkSpacing != 0) continue;
      for (auto [each, end] = shortcuts.equal_range(node); each != end; ++each) reach(each->second);
    }
    const bool hasWaited =
        !next.empty() && next.size() <= kEdgesAhead &&
        std::max(next.front(), level.front()) - std::min(next.front(), level.front()) > kLongestCachedStep;
    if (hasWaited && ++waits == graph.size() / 64) shortcuts = findShortcuts(graph, progress);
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
