#include "runtime-model/analysis/heap/referrers.h"

#include <algorithm>
#include <atomic>
#include <unordered_map>

#include "decoder/support/ranges.h"
#include "runtime-model/objc/dense_map.h"
#include "runtime-model/objc/tables/side_tables.h"
#include "runtime-model/objects/global_names.h"

namespace objc_isa {
namespace {

constexpr size_t kMaxReferrers = 1 << 20;

HeapLink bareLink(HeapLink::Kind kind, Address slot, Address target) {
  return {kind, Ownership::Unknown, slot, Address(), std::nullopt, "", target};
}

std::string threadName(std::optional<size_t> thread) {
  return thread ? fmt::format("thread {}", *thread + 1) : "an unknown thread";
}

}  // namespace

Referrers::Referrers(const Heap& heap, Address object)
    : heap_(heap),
      object_(object),
      references_(heap),
      globals_(heap.runtime.process(), heap.map().globals),
      stacks_(heap.runtime.process(), heap.map().stackRanges()) {
  addWordsIn(globals_, HeapLink::Kind::Global);
  addWordsIn(stacks_, HeapLink::Kind::Stack);
  addWordsIn(heap.sweep(), HeapLink::Kind::Heap);
  std::ranges::sort(links_, {}, &HeapLink::slot);
  explainByNeighbours();
  explainByTables();
  if (hasUnexplained())
    explainBy(heap.instancesWhere([&](const HeapClass& listed) {
      const auto cls = Class::read(heap.runtime, listed.ref.address);
      return cls && readerFor(*cls).hasContents();
    }));
  uint64_t done = 0;
  for (HeapLink& link : links_) {
    heap.runtime.process().progress("Naming references", done++, links_.size());
    nameRoot(link);
  }
}

// The bits above an address may be a signature, a memory tag, or a pool's count.
void Referrers::addWordsIn(const Sweep& sweep, HeapLink::Kind kind) {
  const Abi& abi = heap_.runtime.abi();
  const uint64_t mask = abi.addressMask & ~abi.heap.poolRepeats.mask();
  std::atomic<size_t> count = links_.size();
  const auto slots = sweep.collect<Address>([&](const Piece& piece, std::vector<Address>& found) {
    if (count > kMaxReferrers) return;
    for (const size_t offset : findLowWords(piece.bytes, static_cast<uint32_t>(object_.value()))) {
      if (offset % abi.wordSize == 0 && (loadWord(piece.bytes, offset, abi.wordSize) & mask) == object_.value())
        found.push_back(piece.start + offset);
    }
    count += found.size();
  });
  if (count > kMaxReferrers) gaps_.push_back(fmt::format("the search stopped after {} references", kMaxReferrers));
  for (const Address slot : slots) {
    if (links_.size() < kMaxReferrers) links_.push_back(bareLink(kind, slot, object_));
  }
}

HeapLink* Referrers::linkAt(Address slot) {
  const auto link = std::ranges::lower_bound(links_, slot, {}, &HeapLink::slot);
  return link != links_.end() && link->slot == slot ? &*link : nullptr;
}

bool Referrers::hasUnexplained() const {
  return std::ranges::find(links_, HeapLink::Kind::Heap, &HeapLink::kind) != links_.end();
}

void Referrers::explainBy(const std::vector<Instance>& holders) {
  uint64_t done = 0;
  for (const Instance& holder : holders) {
    heap_.runtime.process().progress("Reading owners", done++, holders.size());
    // A pointer in an ivar that is not declared as an object.
    const Range body{holder.address, heap_.classOf(holder).size};
    for (auto link = std::ranges::lower_bound(links_, body.start, {}, &HeapLink::slot);
         link != links_.end() && body.contains(link->slot); ++link) {
      *link = references_.link(
          holder, {Reference::Kind::Ivar, Ownership::Unknown, link->slot, object_.value(), link->slot - body.start});
    }
    for (const Reference& reference : references_.of(holder)) {
      if (HeapLink* link = linkAt(reference.slot)) *link = references_.link(holder, reference);
    }
  }
}

// Most words are ivars, whose objects start just before them.
void Referrers::explainByNeighbours() {
  std::vector<Range> windows;
  for (const HeapLink& link : links_) {
    if (link.kind != HeapLink::Kind::Heap) continue;
    const Address end = link.slot.alignedDown(kMallocQuantum) + kMallocQuantum;
    const Address start = end - std::min(InstanceFinder::kLookBack, end.value());
    if (windows.empty() || windows.back().end() < start) windows.push_back({start, 0});
    windows.back().size = end - windows.back().start;
  }
  const Sweep sweep(heap_.runtime.process(), overlapOf(windows, heap_.map().heap));
  explainBy(sweep.collect<Instance>([&](const Piece& piece, std::vector<Instance>& holders) {
    heap_.finder.scan(piece, holders);
    std::erase_if(holders, [&](const Instance& holder) {
      const auto link = std::ranges::lower_bound(links_, holder.address, {}, &HeapLink::slot);
      return !holder.isInstance() || link == links_.end() || link->slot - holder.address >= heap_.classOf(holder).size;
    });
    holders.shrink_to_fit();
  }));
}

void Referrers::explainByTables() {
  for (const Association& association : references_.associations()) {
    if (HeapLink* link = linkAt(association.slot)) *link = references_.link(association);
  }
  for (const HeapLink& entry : hasUnexplained() ? poolLinks() : std::vector<HeapLink>()) {
    if (HeapLink* link = linkAt(entry.slot)) *link = entry;
  }
  const auto weak = SideTables(heap_.runtime).weakReferrersOf(object_);
  if (!weak)
    gaps_.push_back("weak variables cannot be told apart: " + explainTableFault(heap_.runtime, weak.failure()));
  for (const Address slot : weak.valueOr({})) {
    if (HeapLink* link = linkAt(slot)) link->ownership = Ownership::Weak;
  }
}

void Referrers::nameRoot(HeapLink& link) const {
  if (link.kind == HeapLink::Kind::Global) link.name = nameGlobal(heap_.runtime, link.slot);
  if (link.kind != HeapLink::Kind::Stack) return;
  const auto stack = std::ranges::upper_bound(heap_.map().stacks, link.slot, {},
                                              [](const ThreadStack& each) { return each.range.end(); });
  if (stack != heap_.map().stacks.end()) link.name = threadName(stack->thread);
}

std::vector<HeapLink> Referrers::poolLinks() {
  if (!pools_) pools_ = findPools(heap_.runtime);
  std::vector<HeapLink> links;
  for (const ThreadPools& thread : pools_->threads) {
    for (const PoolEntry& entry : thread.entries) {
      links.push_back({HeapLink::Kind::Pool, Ownership::Strong, entry.slot.address, Address(), std::nullopt,
                       threadName(thread.thread), entry.slot.object});
    }
  }
  return links;
}

// The words that point to any instance, less the weak variables.
std::vector<HeapLink> Referrers::wordsIn(const ObjectGraph& graph, const Sweep& sweep, HeapLink::Kind kind) const {
  const Abi& abi = heap_.runtime.abi();
  auto links = sweep.collect<HeapLink>([&](const Piece& piece, std::vector<HeapLink>& found) {
    for (size_t offset = 0; offset < piece.bytes.size(); offset += abi.wordSize) {
      if (const auto node = graph.nodeFor(loadWord(piece.bytes, offset, abi.wordSize)))
        found.push_back(bareLink(kind, piece.start + offset, graph.addressOf(*node)));
    }
  });
  const SideTables tables(heap_.runtime);
  std::unordered_map<Address, std::vector<Address>> weak;
  std::erase_if(links, [&](const HeapLink& link) {
    heap_.runtime.process().progress("Reading roots", weak.size(), links.size());
    const auto [entry, isNew] = weak.try_emplace(link.target);
    if (isNew) entry->second = tables.weakReferrersOf(link.target).valueOr({});
    return std::ranges::binary_search(entry->second, link.slot);
  });
  return links;
}

std::vector<HeapLink> Referrers::lastingRoots(const ObjectGraph& graph) {
  std::vector<HeapLink> roots = wordsIn(graph, globals_, HeapLink::Kind::Global);
  for (const Association& association : references_.associations()) {
    if (!association.isStrong() || graph.nodeFor(association.owner.value())) continue;
    if (identify(heap_.runtime, association.owner.value()).self) roots.push_back(references_.link(association));
  }
  std::ranges::move(poolLinks(), std::back_inserter(roots));
  return roots;
}

std::vector<HeapLink> Referrers::pathFrom(const ObjectGraph& graph, const std::vector<HeapLink>& roots) const {
  std::vector<NodeId> sources;
  for (const HeapLink& root : roots) {
    if (const auto node = graph.nodeFor(root.target.value())) sources.push_back(*node);
  }
  const auto goal = graph.nodeFor(object_.value());
  const std::vector<NodeId> nodes =
      goal ? shortestPath(graph.edges(), sources, *goal, graph.progress()) : std::vector<NodeId>();
  if (nodes.empty()) return {};
  std::vector<HeapLink> path{*std::ranges::find(roots, graph.addressOf(nodes.front()), &HeapLink::target)};
  nameRoot(path.front());
  for (size_t index = 1; index < nodes.size(); ++index) {
    if (index % 1024 == 0) graph.progress()(index);
    path.push_back(graph.link(nodes[index - 1], nodes[index]));
  }
  return path;
}

std::vector<HeapLink> Referrers::pathFromRoot(Unmanaged unmanaged) {
  const auto direct = [&](HeapLink::Kind kind) {
    const auto link = std::ranges::find_if(
        links_, [&](const HeapLink& each) { return each.kind == kind && each.ownership != Ownership::Weak; });
    return link == links_.end() ? std::vector<HeapLink>() : std::vector{*link};
  };
  std::vector<HeapLink> path = direct(HeapLink::Kind::Global);
  if (path.empty()) path = direct(HeapLink::Kind::Pool);
  if (!path.empty()) return path;
  if (std::ranges::none_of(links_,
                           [&](const HeapLink& link) { return link.holder && keepsAlive(link.ownership, unmanaged); }))
    return direct(HeapLink::Kind::Stack);

  const ObjectGraph graph(references_, unmanaged);
  path = pathFrom(graph, lastingRoots(graph));
  return path.empty() ? pathFrom(graph, wordsIn(graph, stacks_, HeapLink::Kind::Stack)) : path;
}

std::vector<std::string> Referrers::gaps() const {
  std::vector<std::string> gaps = references_.gaps();
  gaps.insert(gaps.end(), gaps_.begin(), gaps_.end());
  if (heap_.map().lacksCachedGlobals) gaps.emplace_back("the globals of the shared cache are not searched on a device");
  return gaps;
}

}  // namespace objc_isa
