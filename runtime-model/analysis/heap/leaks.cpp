#include "runtime-model/analysis/heap/leaks.h"

#include <algorithm>

#include "runtime-model/analysis/heap/roots.h"

namespace objc_isa {
namespace {

std::vector<NodeId> unreachableNodes(const ObjectGraph& graph, Roots& roots) {
  std::vector<uint8_t> isReached(graph.blocks().size());
  for (const RootRank rank : {RootRank::Lasting, RootRank::Transient, RootRank::Untyped})
    roots.mark(graph, rank, isReached);
  spread(graph.edges(), isReached, graph.progress());
  return nodesWhere(isReached, false);
}

// Below, a node is a place in the list of unreachable ones.
class LeakSorter {
public:
  LeakSorter(ObjectGraph& graph, std::vector<NodeId> lost) : graph_(graph), lost_(std::move(lost)) {
    const Digraph amongLost = subgraphOf(graph.takeEdges(), lost_);
    owners_ = findOwners(amongLost, graph.progress());
    for (GraphCycle& cycle : findCycles(graph.strongEdgesAmong(lost_), graph.progress())) {
      const NodeId first = cycle.nodes.front();
      for (NodeId& node : cycle.nodes) node = lost_[node];
      if (owners_.isAtTop[first]) cycles_.try_emplace(owners_.ownerOf[first], std::move(cycle));
    }
  }

  void addTo(Leaks& leaks, uint64_t limit) {
    std::vector<Folded> folded = fold();
    std::ranges::sort(folded, {}, [](const Folded& each) { return std::pair(~each.group.bytes, each.example); });
    leaks.groupCount = folded.size();
    for (Folded& each : folded) {
      leaks.count += each.group.instances;
      leaks.bytes += each.group.bytes;
      if (leaks.groups.size() == limit) continue;
      for (const NodeId node : each.instances) {
        if (leaks.leaks.size() == limit) break;
        const HeapBlock& block = blockOf(node);
        leaks.leaks.push_back(
            {block.address, heap().classOf(block).ref, block.size(), ownerAddress(owners_.ownerOf[node])});
      }
      leaks.groups.push_back(describe(each, limit));
    }
  }

private:
  struct Folded {
    LeakGroup group;
    NodeId example = 0;
    uint64_t exampleBytes = 0;
    std::vector<NodeId> instances;
  };
  struct Kept {
    uint64_t bytes = 0;
    uint32_t instances = 0;
    uint32_t group = 0;
  };

  const Heap& heap() const { return graph_.references().heap(); }
  const HeapBlock& blockOf(NodeId node) const { return graph_.blocks()[lost_[node]]; }

  Address ownerAddress(NodeId owner) const {
    const auto cycle = cycles_.find(owner);
    return cycle != cycles_.end() ? graph_.blocks()[cycle->second.nodes.front()].address : blockOf(owner).address;
  }

  ShapeKey shapeOf(NodeId owner) {
    if (const auto cycle = cycles_.find(owner); cycle != cycles_.end())
      return normalizeCycle(graph_, cycle->second.nodes);
    const HeapBlock& block = blockOf(owner);
    const bool isBuffer = block.kind == HeapBlock::Kind::Buffer;
    // No ring's key has this length.
    return {graph_.references().codeOf(block).value(), isBuffer ? block.size() : block.cls,
            (isBuffer ? 1U : 0U) | (owners_.isEntangled[owner] ? 2U : 0U)};
  }

  // Buffers that own no instance are left out: the system hides pointers to its own in many ways.
  std::vector<Folded> fold() {
    std::vector<Kept> kept(lost_.size());
    for (NodeId node = 0; node < lost_.size(); ++node) {
      kept[owners_.ownerOf[node]].bytes += blockOf(node).size();
      kept[owners_.ownerOf[node]].instances += blockOf(node).isInstance() ? 1 : 0;
    }
    std::map<ShapeKey, uint32_t> places;
    std::vector<Folded> folded;
    for (NodeId owner = 0; owner < lost_.size(); ++owner) {
      if (owner % 1024 == 0) graph_.progress()(lost_[owner]);
      if (kept[owner].instances == 0) continue;
      const auto [place, isNew] = places.try_emplace(shapeOf(owner), folded.size());
      Folded& each = isNew ? folded.emplace_back() : folded[place->second];
      kept[owner].group = place->second;
      ++each.group.owners;
      each.group.instances += kept[owner].instances;
      each.group.bytes += kept[owner].bytes;
      if (isNew || kept[owner].bytes > each.exampleBytes)
        std::tie(each.example, each.exampleBytes) = std::pair(owner, kept[owner].bytes);
    }
    for (NodeId node = 0; node < lost_.size(); ++node) {
      if (blockOf(node).isInstance()) folded[kept[owners_.ownerOf[node]].group].instances.push_back(node);
    }
    return folded;
  }

  LeakGroup describe(Folded& folded, uint64_t limit) const {
    LeakGroup& group = folded.group;
    group.example = ownerAddress(folded.example);
    if (const auto cycle = cycles_.find(folded.example); cycle != cycles_.end())
      group.cycle = nameCycle(graph_, cycle->second, std::max<uint64_t>(limit, kLongestShape));
    group.description = group.cycle ? describeCycle(*group.cycle) : graph_.references().label(blockOf(folded.example));
    group.isPointedTo = !group.cycle && owners_.isEntangled[folded.example];
    std::map<uint32_t, uint64_t> counts;
    for (const NodeId node : folded.instances) ++counts[blockOf(node).cls];
    for (const auto& [cls, count] : counts) group.classes.emplace_back(heap().classes()[cls].ref.label(), count);
    std::ranges::sort(group.classes, {},
                      [](const auto& each) { return std::pair(~each.second, std::string_view(each.first)); });
    return std::move(group);
  }

  const ObjectGraph& graph_;
  std::vector<NodeId> lost_;
  Owners owners_;
  std::unordered_map<NodeId, GraphCycle> cycles_;  // By owner. Their nodes are the whole graph's.
};

}  // namespace

OrError<Leaks> findLeaks(const Heap& heap, uint64_t limit) {
  const Process& process = heap.runtime.process();
  const SourceInfo& info = process.source().info();
  if (info.lacksSomeHeap) {
    return Error::badInput(
        "this target ({}) lacks part of the heap, so any object may be held from there; "
        "use a whole core, or one from `capture --heap`",
        info.description);
  }
  References references(heap);
  ObjectGraph graph(references, Following::AnyWord);
  Roots roots(references);
  Leaks leaks;
  leaks.objects = static_cast<uint64_t>(std::ranges::count_if(graph.blocks(), &HeapBlock::isInstance));
  LeakSorter(graph, unreachableNodes(graph, roots)).addTo(leaks, limit);

  leaks.notes = references.gaps();
  leaks.isCertain = references.isComplete() && !roots.hasHoles() && gapsIn(process, *heap.survey()).empty() &&
                    info.warnings.empty() && !heap.map().lacksCleanPages;
  if (heap.map().lacksCleanPages)
    leaks.notes.emplace_back(
        "a page that the system has compressed may hold a reference, and may not have been searched");
  if (roots.hasHoles()) leaks.notes.emplace_back("some memory that could hold a reference cannot be read");
  if (!heap.survey()->isExact)
    leaks.notes.emplace_back("without malloc's records, a stale word in free memory can hide a leak");
  return leaks;
}

}  // namespace objc_isa
