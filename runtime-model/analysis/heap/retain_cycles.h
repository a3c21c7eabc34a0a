// Rings of references, and their folding by shape: one bug that ran thirty times is one finding.
#pragma once

#include <map>

#include "runtime-model/analysis/heap/object_graph.h"

namespace objc_isa {

struct RetainCycle {
  size_t length = 0;
  size_t entangled = 0;         // How many objects both reach it and are reached from it.
  std::vector<HeapLink> edges;  // The first few.
};

struct CycleShape {
  std::string description;  // "FeedController → FeedModel → block in -[FeedController load]"
  uint64_t count = 0;
  RetainCycle example;
};

struct RetainCycles {
  uint64_t objects = 0;
  uint64_t count = 0;
  std::vector<RetainCycle> cycles;  // The first `limit`, if they were asked for.
  uint64_t shapeCount = 0;
  std::vector<CycleShape> shapes;  // Otherwise the commonest `limit` of these.
  std::vector<std::string> notes;
};

struct CycleQuery {
  Following following = Following::Strong;
  std::function<bool(const HeapBlock&)> through;  // Empty for any.
  uint64_t limit = UINT64_MAX;  // Of cycles or shapes, and of the edges of each. An example has its whole shape.
  bool isFolded = false;
};

// Longer rings are lists, which are told apart by their first class and length alone.
constexpr size_t kLongestShape = 32;

RetainCycles findRetainCycles(const Heap& heap, const CycleQuery& query);

RetainCycle nameCycle(const ObjectGraph& graph, const GraphCycle& cycle, uint64_t limit);
std::string describeCycle(const RetainCycle& cycle);

// Equal for rings of the same classes, ivars and blocks, wherever each is entered.
using ShapeKey = std::vector<uint64_t>;
// Also turns the ring to start at the same place as every other of its shape.
ShapeKey normalizeCycle(const ObjectGraph& graph, std::vector<NodeId>& ring);

}  // namespace objc_isa
