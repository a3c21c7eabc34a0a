// Every live instance, and the references by which one keeps another alive.
#pragma once

#include "runtime-model/analysis/heap/digraph.h"
#include "runtime-model/analysis/heap/references.h"

namespace objc_isa {

// Whether an ivar of Ownership::Unknown is taken to be strong.
enum class Unmanaged : bool { Ignored, Followed };

inline bool keepsAlive(Ownership ownership, Unmanaged unmanaged) {
  return ownership == Ownership::Strong || (ownership == Ownership::Unknown && unmanaged == Unmanaged::Followed);
}

class ObjectGraph {
public:
  ObjectGraph(References& references, Unmanaged unmanaged);

  const Digraph& edges() const { return edges_; }
  // How many references to instances were left out because their ownership is unknown.
  uint64_t ignored() const { return ignored_; }
  // Thread-safe.
  std::optional<NodeId> nodeFor(uint64_t word) const;
  Address addressOf(NodeId node) const { return instances_[node].address; }
  // There must be such an edge.
  HeapLink link(NodeId from, NodeId to) const;
  GraphProgress progress() const;

private:
  References& references_;
  Unmanaged unmanaged_;
  std::vector<Instance> instances_;
  // The address of every kFenceStride-th instance: a search that stays in the CPU's cache.
  std::vector<Address> fences_;
  Digraph edges_;
  uint64_t ignored_ = 0;
};

}  // namespace objc_isa
