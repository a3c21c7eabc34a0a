// The blocks of a heap, and the references by which one keeps another alive.
#pragma once

#include <utility>

#include "runtime-model/analysis/heap/block_index.h"
#include "runtime-model/analysis/heap/references.h"

namespace objc_isa {

// Each includes those before it.
enum class Following : uint8_t {
  Strong,     // References that are known to be strong.
  Unmanaged,  // Those of unknown ownership, as in code without ARC.
  AnyWord,    // Any word that points into a block, unless it is known not to keep it alive. Buffers are nodes too.
};

inline bool keepsAlive(Ownership ownership, Following following) {
  return ownership == Ownership::Strong || (ownership == Ownership::Unknown && following != Following::Strong);
}

class ObjectGraph {
public:
  // `buffers` are further nodes, where malloc's records give none.
  ObjectGraph(References& references, Following following, std::vector<HeapBlock> buffers = {});
  ObjectGraph(const ObjectGraph&) = delete;
  ObjectGraph& operator=(const ObjectGraph&) = delete;

  References& references() const { return references_; }
  Following following() const { return following_; }
  std::span<const HeapBlock> blocks() const { return blocks_; }
  const Digraph& edges() const { return edges_; }
  // Leaves the graph without them, which frees a quarter of its memory.
  Digraph takeEdges() { return std::exchange(edges_, {}); }
  // How many references to instances were left out because their ownership is unknown.
  uint64_t ignored() const { return ignored_; }

  // The objects that the kernel keeps alive, such as a running dispatch source. Only with AnyWord.
  const std::vector<Address>& keptByKernel() const { return keptByKernel_; }

  // These two are thread-safe. The second is for a word of unknown meaning.
  std::optional<NodeId> nodeAt(Address address) const;
  std::optional<NodeId> nodeKeptBy(Address slot, uint64_t word) const {
    return index_.mayContain(addressInWord(abi_, word))
               ? targetOf({Reference::Kind::Word, Ownership::Unknown, slot, word})
               : std::nullopt;
  }

  // The graph of some nodes, ascending, numbered by their places in that list. It has the strong references alone.
  Digraph strongEdgesAmong(std::span<const NodeId> nodes) const;
  // There must be such an edge. A typed reference is preferred to a mere word.
  Reference referenceBetween(NodeId from, NodeId to) const;
  HeapLink link(NodeId from, NodeId to) const;
  GraphProgress progress() const;

private:
  std::vector<HeapBlock> listBlocks(std::vector<HeapBlock> buffers);
  void sortSlots(const Holdings& holdings, std::vector<Address>& keeping);
  void addStaleWords(Range range, const Holdings& holdings, std::span<const Address> keeping);
  void addStorage(std::vector<HeapBlock>& blocks, std::vector<HeapBlock>& buffers);
  template <class NodeOf>
  std::pair<Digraph, uint64_t> readEdges(size_t count, NodeOf nodeOf, Following following,
                                         References::Reading reading) const;
  template <class Visit>
  void forEachReference(NodeId node, Following following, References::Reading reading, Visit visit) const;
  std::optional<NodeId> targetOf(const Reference& reference) const;

  References& references_;
  const Abi& abi_;
  Following following_;
  // Ascending: the words that may look like references, and are known to keep nothing alive.
  std::vector<Address> inert_;
  std::vector<Address> keptByKernel_;
  std::vector<HeapBlock> blocks_;
  BlockIndex index_;
  Digraph edges_;
  uint64_t ignored_ = 0;
};

}  // namespace objc_isa
