#include "runtime-model/analysis/heap/retain_cycles.h"

#include <fmt/ranges.h>

#include <algorithm>

namespace objc_isa {
namespace {

constexpr size_t kMostNamedInShape = 6;

std::vector<CycleShape> foldCycles(const ObjectGraph& graph, std::vector<GraphCycle>& cycles, uint64_t limit,
                                   uint64_t& shapeCount) {
  struct Folded {
    const GraphCycle* first = nullptr;
    uint64_t count = 0;
  };
  std::map<ShapeKey, size_t> places;
  std::vector<Folded> folded;
  for (GraphCycle& cycle : cycles) {
    if ((&cycle - cycles.data()) % 1024 == 0) graph.progress()(cycle.nodes.front());
    const auto [place, isNew] = places.try_emplace(normalizeCycle(graph, cycle.nodes), folded.size());
    if (isNew) folded.push_back({&cycle, 0});
    ++folded[place->second].count;
  }
  std::ranges::sort(folded, {}, [](const Folded& each) { return std::pair(~each.count, each.first); });
  shapeCount = folded.size();
  std::vector<CycleShape> shapes;
  for (const auto& [first, count] : std::span(folded).first(std::min<uint64_t>(limit, folded.size()))) {
    RetainCycle example = nameCycle(graph, *first, std::max<uint64_t>(limit, kLongestShape));
    shapes.push_back({describeCycle(example), count, std::move(example)});
  }
  return shapes;
}

}  // namespace

ShapeKey normalizeCycle(const ObjectGraph& graph, std::vector<NodeId>& ring) {
  if (ring.size() > kLongestShape) return {graph.blocks()[ring.front()].cls, ring.size()};
  // Blocks sort last, so that a ring starts at an object.
  constexpr ptrdiff_t kWordsInStep = 4;
  ShapeKey steps;
  steps.reserve(kWordsInStep * ring.size());
  for (size_t index = 0; index < ring.size(); ++index) {
    const HeapBlock& block = graph.blocks()[ring[index]];
    const Reference reference = graph.referenceBetween(ring[index], ring[(index + 1) % ring.size()]);
    const bool isItem = reference.kind == Reference::Kind::Element || reference.kind == Reference::Kind::Key ||
                        reference.kind == Reference::Kind::Value;
    steps.insert(steps.end(), {graph.references().codeOf(block).value(), block.cls, isItem ? 0 : reference.position,
                               reference.closure.value()});
  }
  ShapeKey least = steps;
  size_t start = 0;
  for (size_t turn = 1; turn < ring.size(); ++turn) {
    std::ranges::rotate(steps, steps.begin() + kWordsInStep);
    if (steps >= least) continue;
    least = steps;
    start = turn;
  }
  std::ranges::rotate(ring, ring.begin() + static_cast<ptrdiff_t>(start));
  return least;
}

RetainCycle nameCycle(const ObjectGraph& graph, const GraphCycle& cycle, uint64_t limit) {
  RetainCycle named{cycle.nodes.size(), cycle.componentSize, {}};
  for (size_t index = 0; index < std::min<uint64_t>(named.length, limit); ++index) {
    if (index % 1024 == 0) graph.progress()(cycle.nodes[index]);
    named.edges.push_back(graph.link(cycle.nodes[index], cycle.nodes[(index + 1) % named.length]));
  }
  return named;
}

std::string describeCycle(const RetainCycle& cycle) {
  std::vector<std::string> labels;
  for (const HeapLink& edge : std::span(cycle.edges).first(std::min(cycle.edges.size(), kMostNamedInShape)))
    labels.push_back(edge.holderLabel);
  if (labels.size() < cycle.length) labels.push_back(fmt::format("{} more", cycle.length - labels.size()));
  if (cycle.length == 1) labels.emplace_back("itself");
  return fmt::to_string(fmt::join(labels, " → "));
}

RetainCycles findRetainCycles(const Heap& heap, const CycleQuery& query) {
  References references(heap);
  const ObjectGraph graph(references, query.following);
  std::vector<GraphCycle> cycles = findCycles(graph.edges(), graph.progress(), [&](NodeId node) {
    return !query.through || query.through(graph.blocks()[node]);
  });
  RetainCycles found;
  found.objects = graph.blocks().size();
  found.count = cycles.size();
  if (query.isFolded) {
    found.shapes = foldCycles(graph, cycles, query.limit, found.shapeCount);
  } else {
    for (const GraphCycle& cycle : std::span(cycles).first(std::min(query.limit, found.count)))
      found.cycles.push_back(nameCycle(graph, cycle, query.limit));
  }
  found.notes = references.gaps();
  if (graph.ignored() != 0) {
    found.notes.push_back(
        fmt::format("not followed: {} reference{} of unknown ownership, as in code without ARC; see --unmanaged",
                    graph.ignored(), graph.ignored() == 1 ? "" : "s"));
  }
  return found;
}

}  // namespace objc_isa
