#include "runtime-model/analysis/heap/object_graph.h"

#include <algorithm>

namespace objc_isa {
namespace {

constexpr size_t kFenceStride = 16;

}  // namespace

ObjectGraph::ObjectGraph(References& references, Unmanaged unmanaged)
    : references_(references),
      unmanaged_(unmanaged),
      instances_(references.heap().instancesWhere([](const HeapClass&) { return true; })) {
  for (size_t index = 0; index < instances_.size(); index += kFenceStride) fences_.push_back(instances_[index].address);
  const Process& process = references.heap().runtime.process();
  for (const Instance& instance : instances_) {
    if (edges_.size() % 256 == 0) process.progress("Following references", edges_.size(), instances_.size());
    for (const Reference& reference : references.of(instance)) {
      const auto node = keepsAlive(reference.ownership, Unmanaged::Followed) ? nodeFor(reference.word) : std::nullopt;
      if (node && keepsAlive(reference.ownership, unmanaged)) {
        edges_.addEdge(*node);
      } else if (node) {
        ++ignored_;
      }
    }
    edges_.endNode();
  }
}

std::optional<NodeId> ObjectGraph::nodeFor(uint64_t word) const {
  const Abi& abi = references_.heap().runtime.abi();
  const Address address = abi.strip(word);
  if (isTagged(abi.tags, word) || !address.isAligned(kMallocQuantum)) return std::nullopt;
  const auto fence = static_cast<size_t>(std::ranges::upper_bound(fences_, address) - fences_.begin());
  if (fence == 0) return std::nullopt;
  for (size_t node = (fence - 1) * kFenceStride; node < std::min(fence * kFenceStride, instances_.size()); ++node) {
    if (instances_[node].address == address) return static_cast<NodeId>(node);
  }
  return std::nullopt;
}

HeapLink ObjectGraph::link(NodeId from, NodeId to) const {
  for (const Reference& reference : references_.of(instances_[from], References::Reading::Again)) {
    if (keepsAlive(reference.ownership, unmanaged_) && nodeFor(reference.word) == to)
      return references_.link(instances_[from], reference);
  }
  return {};
}

GraphProgress ObjectGraph::progress() const {
  return [this](uint64_t done) {
    references_.heap().runtime.process().progress("Searching references", done, instances_.size());
  };
}

}  // namespace objc_isa
