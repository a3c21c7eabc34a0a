#include "runtime-model/analysis/heap/object_graph.h"

#include <algorithm>

#include "decoder/support/ranges.h"
#include "runtime-model/swift/counts.h"

namespace objc_isa {
namespace {

using Reading = References::Reading;

// Look-ups are made this many at a time, so that their cache misses overlap.
constexpr size_t kLookUpBatch = 64;
// Objects lie too far apart for the CPU to fetch the next one by itself.
constexpr size_t kReadAhead = 16;

template <class Visit>
void forEachWordIn(const Runtime& runtime, Range range, Visit visit) {
  const unsigned wordSize = runtime.abi().wordSize;
  for (Address at(alignUp(range.start.value(), wordSize)); range.contains(at);) {
    const Bytes bytes = clamp(runtime.process().readSome(at, range.end() - at), 0, range.end() - at);
    for (size_t offset = 0; offset + wordSize <= bytes.size(); offset += wordSize)
      visit(at + offset, loadWord(bytes, offset, wordSize));
    at = bytes.empty() ? at.alignedDown(kSmallestPage) + kSmallestPage : at + alignUp(bytes.size(), wordSize);
  }
}

// Those that start inside another are dropped, and each ends where the next starts.
void mergeBuffers(std::vector<HeapBlock>& blocks, std::vector<HeapBlock> buffers) {
  if (buffers.empty()) return;
  std::ranges::sort(buffers, {}, [](const HeapBlock& buffer) { return std::pair(buffer.address, buffer.quanta); });
  buffers.erase(std::ranges::unique(buffers, {}, &HeapBlock::address).begin(), buffers.end());
  std::erase_if(buffers, [&](const HeapBlock& buffer) {
    const auto next = std::ranges::upper_bound(blocks, buffer.address, {}, &HeapBlock::address);
    return next != blocks.begin() && buffer.address - (next - 1)->address < std::max<uint64_t>((next - 1)->size(), 1);
  });
  std::vector<HeapBlock> merged(blocks.size() + buffers.size());
  std::ranges::merge(blocks, buffers, merged.begin(), {}, &HeapBlock::address, &HeapBlock::address);
  blocks = std::move(merged);
  for (size_t index = 0; index + 1 < blocks.size(); ++index) {
    HeapBlock& block = blocks[index];
    if (!block.isInstance()) block.quanta = std::min(block.quanta, quantaIn(blocks[index + 1].address - block.address));
  }
}

}  // namespace

ObjectGraph::ObjectGraph(References& references, Following following, std::vector<HeapBlock> buffers)
    : references_(references),
      abi_(references.runtime().abi()),
      following_(following),
      inert_(references.weakVariables()),
      blocks_(listBlocks(std::move(buffers))),
      index_(blocks_) {
  std::tie(edges_, ignored_) = readEdges(blocks_.size(), std::identity(), following_, Reading::First);
}

std::vector<HeapBlock> ObjectGraph::listBlocks(std::vector<HeapBlock> buffers) {
  const bool wantsAll = following_ == Following::AnyWord;
  std::vector<HeapBlock> blocks =
      references_.heap().blocksWhere([&](const HeapBlock& block) { return wantsAll || block.isInstance(); });
  if (!wantsAll) return blocks;
  // The table of associations is reachable, but each value is kept by its owner.
  for (const Association& association : references_.associations()) inert_.push_back(association.slot);
  std::vector<HeapBlock> storage;
  addStorage(blocks, storage);
  storage.insert(storage.end(), buffers.begin(), buffers.end());
  mergeBuffers(blocks, std::move(storage));
  std::ranges::sort(inert_);
  return blocks;
}

// Leaves in `keeping`, in order, the slots that keep an object alive. The others are inert.
void ObjectGraph::sortSlots(const Holdings& holdings, std::vector<Address>& keeping) {
  keeping.clear();
  for (const Reference& each : holdings.references)
    (keepsAlive(each.ownership, Following::AnyWord) ? keeping : inert_).push_back(each.slot);
  std::ranges::sort(keeping);
}

void ObjectGraph::addStaleWords(Range range, const Holdings& holdings, std::span<const Address> keeping) {
  forEachWordIn(references_.heap().runtime, range, [&](Address slot, uint64_t word) {
    const auto isOpaque = [&](Range opaque) { return opaque.contains(slot); };
    if (word >= kSmallestPage && !std::ranges::binary_search(keeping, slot) &&
        std::ranges::none_of(holdings.opaque, isOpaque))
      inert_.push_back(slot);
  });
}

// What a collection or a block explains of its own buffer is not taken for a root, nor its stale words for references.
void ObjectGraph::addStorage(std::vector<HeapBlock>& blocks, std::vector<HeapBlock>& buffers) {
  const Heap& heap = references_.heap();
  const std::vector<Range> unaccounted = heap.unaccounted();
  const auto isUnaccounted = [&](Address address) { return rangeAt(unaccounted, address) != nullptr; };
  std::vector<std::optional<bool>> hasContents(heap.classes().size());
  std::vector<Address> keeping;
  for (size_t index = 0; index < blocks.size(); ++index) {
    if (index % 4096 == 0) heap.runtime.process().progress("Reading collections", index, blocks.size());
    HeapBlock& block = blocks[index];
    if (!block.isInstance()) continue;
    if (!hasContents[block.cls]) hasContents[block.cls] = references_.hasContents(heap.classOf(block));
    if (!*hasContents[block.cls]) continue;
    // Swift's weak variables lead to a side table, whose pointer back to the object keeps nothing alive.
    const bool isSwifts = heap.classOf(block).isCountedBySwift;
    if (const Address table = isSwifts ? swift::sideTableOf(heap.runtime, block.address) : Address())
      inert_.push_back(table);
    const Holdings& holdings = references_.of(block, Reading::First);
    if (holdings.isKeptByKernel) keptByKernel_.push_back(block.address);
    sortSlots(holdings, keeping);
    for (const Range range : holdings.explained) {
      if (range.start - block.address <= block.size()) {
        if (isUnaccounted(block.address)) block.quanta = std::max(block.quanta, quantaIn(range.end() - block.address));
        continue;
      }
      const Address start = range.start.alignedDown(kMallocQuantum);
      if (isUnaccounted(start)) buffers.push_back({start, quantaIn(range.end() - start)});
      addStaleWords(range, holdings, keeping);
    }
  }
}

template <class Visit>
void ObjectGraph::forEachReference(NodeId node, Following following, Reading reading, Visit visit) const {
  const HeapBlock& block = blocks_[node];
  const Holdings& holdings = references_.of(block, reading);
  for (const Reference& reference : holdings.references) {
    if (keepsAlive(reference.ownership, following) && !isTagged(abi_.tags, reference.word)) visit(reference);
  }
  if (following != Following::AnyWord) return;
  const auto visitWord = [&](Address slot, uint64_t word) {
    if (index_.mayContain(addressInWord(abi_, word)))
      visit(Reference{Reference::Kind::Word, Ownership::Unknown, slot, word, slot - block.address});
  };
  // An isa may hold the address of a class that was made at run time, but it is no reference.
  const uint64_t isaSize = block.kind == HeapBlock::Kind::Buffer ? 0 : abi_.wordSize;
  for (const Range range : holdings.opaque) {
    const uint64_t skipped = range.start == block.address ? std::min(isaSize, range.size) : 0;
    forEachWordIn(references_.runtime(), {range.start + skipped, range.size - skipped}, visitWord);
  }
  for (const Range range : holdings.explained) {
    if (range.start - block.address >= block.size()) visitWord(block.address, range.start.value());
  }
}

// The edges that leave `count` nodes, which `nodeOf` gives in ascending order, and how many were not followed.
template <class NodeOf>
std::pair<Digraph, uint64_t> ObjectGraph::readEdges(size_t count, NodeOf nodeOf, Following following,
                                                    Reading reading) const {
  const Process& process = references_.runtime().process();
  Digraph edges;
  uint64_t ignored = 0;
  std::vector<std::pair<NodeId, Reference>> pending;
  const auto flush = [&] {
    for (const auto& [from, reference] : pending) {
      while (edges.size() < from) edges.endNode();
      const auto to = targetOf(reference);
      if (to && keepsAlive(reference.ownership, following)) edges.addEdge(*to);
      if (to && !keepsAlive(reference.ownership, following)) ++ignored;
    }
    pending.clear();
  };
  edges.reserve(blocks_.size());
  for (NodeId index = 0; index < count; ++index) {
    if (index % 1024 == 0) process.progress("Following references", index, count);
    if (index + kReadAhead < count)
      __builtin_prefetch(process.readSome(blocks_[nodeOf(index + kReadAhead)].address).data());
    const NodeId node = nodeOf(index);
    forEachReference(node, std::max(following, Following::Unmanaged), reading, [&](const Reference& reference) {
      index_.prefetch(addressInWord(abi_, reference.word));
      pending.emplace_back(node, reference);
      if (pending.size() == kLookUpBatch) flush();
    });
  }
  flush();
  while (edges.size() < blocks_.size()) edges.endNode();
  return {std::move(edges), ignored};
}

std::optional<NodeId> ObjectGraph::targetOf(const Reference& reference) const {
  const auto place = index_.find(addressInWord(abi_, reference.word));
  if (!place || (!place->isStart && following_ != Following::AnyWord)) return std::nullopt;
  if (reference.ownership == Ownership::Unknown && std::ranges::binary_search(inert_, reference.slot))
    return std::nullopt;
  return place->block;
}

std::optional<NodeId> ObjectGraph::nodeAt(Address address) const {
  const auto place = index_.find(address);
  return place ? std::optional(place->block) : std::nullopt;
}

Digraph ObjectGraph::strongEdgesAmong(std::span<const NodeId> nodes) const {
  const auto nodeOf = [&](size_t index) { return nodes[index]; };
  return subgraphOf(readEdges(nodes.size(), nodeOf, Following::Strong, Reading::Again).first, nodes);
}

Reference ObjectGraph::referenceBetween(NodeId from, NodeId to) const {
  std::optional<Reference> best;
  forEachReference(from, following_, Reading::Again, [&](const Reference& reference) {
    const bool isBetter = !best || (best->ownership != Ownership::Strong && reference.ownership == Ownership::Strong);
    if (isBetter && targetOf(reference) == to) best = reference;
  });
  return best.value_or(Reference());
}

HeapLink ObjectGraph::link(NodeId from, NodeId to) const {
  return references_.link(blocks_[from], referenceBetween(from, to), blocks_[to].address);
}

GraphProgress ObjectGraph::progress() const {
  return
      [this](uint64_t done) { references_.runtime().process().progress("Searching references", done, blocks_.size()); };
}

}  // namespace objc_isa
