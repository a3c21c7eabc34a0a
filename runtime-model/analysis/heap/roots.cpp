#include "runtime-model/analysis/heap/roots.h"

#include <algorithm>
#include <atomic>

#include "decoder/arch/registers.h"
#include "decoder/support/ranges.h"
#include "runtime-model/analysis/heap/pools.h"
#include "runtime-model/objc/tables/block_imps.h"
#include "runtime-model/objc/tables/thread_data.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {
namespace {

using LinkKind = HeapLink::Kind;

constexpr size_t kMostGuessedBuffers = size_t{1} << 22;
constexpr uint64_t kLargestGuessedBuffer = 1 << 20;

std::string threadName(std::optional<size_t> thread) {
  return thread ? fmt::format("thread {}", *thread + 1) : "an unknown thread";
}

// Calls `visit(slot, word)` for each word of a piece that lies in none of the blocks.
template <class Visit>
void forEachWordOutside(const Piece& piece, std::span<const HeapBlock> blocks, unsigned wordSize, Visit visit) {
  auto next = std::ranges::upper_bound(blocks, piece.start, {}, &HeapBlock::address);
  if (next != blocks.begin()) --next;
  for (uint64_t offset = 0; offset < piece.bytes.size(); ++next) {
    const auto offsetOf = [&](Address address) {
      return std::min<uint64_t>(std::max(address, piece.start) - piece.start, piece.bytes.size());
    };
    const uint64_t end = next == blocks.end() ? piece.bytes.size() : offsetOf(next->address);
    for (; offset < end; offset += wordSize) visit(piece.start + offset, loadWord(piece.bytes, offset, wordSize));
    if (next == blocks.end()) return;
    offset = std::max(offset, offsetOf(next->address + next->size()));
  }
}

std::optional<NodeId> nodeHeldBy(const ObjectGraph& graph, const HeapLink& root) {
  return graph.nodeKeptBy(root.ownership == Ownership::Strong ? Address() : root.slot, root.target.value());
}

}  // namespace

Roots::Roots(References& references)
    : references_(references),
      heap_(references.heap()),
      globals_(heap_.runtime.process(), heap_.map().globals),
      stacks_(heap_.runtime.process(), heap_.map().stackRanges()) {
  const Abi& abi = heap_.runtime.abi();
  for (const Thread& thread : heap_.runtime.process().threads()) {
    for (const std::string_view name : generalRegisters(abi.variant.cpu)) {
      registers_.push_back(HeapLink::root(LinkKind::Register, Ownership::Unknown, Address(),
                                          fmt::format("{} of {}", name, threadName(thread.index)),
                                          addressInWord(abi, thread.registerValue(name).value_or(0))));
    }
  }
}

const std::vector<HeapLink>& Roots::inRuntimeTables() {
  if (tabled_) return *tabled_;
  const Runtime& runtime = heap_.runtime;
  std::vector<HeapLink> links;
  // An owner that is not on the heap, such as a class or a constant string, is never freed.
  for (const Association& association : references_.associations()) {
    const bool isOnHeap = rangeAt(heap_.map().heap, association.owner) != nullptr;
    if (association.isStrong() &&
        (!isOnHeap || identify(runtime, association.owner.value()).kind != ObjectKind::Instance))
      links.push_back(references_.link(association));
  }
  for (const ThreadPools& thread : findPools(runtime).threads) {
    for (const PoolEntry& entry : thread.entries) {
      links.push_back(HeapLink::root(LinkKind::Pool, Ownership::Strong, entry.slot.address, threadName(thread.thread),
                                     addressInWord(runtime.abi(), entry.slot.object.value())));
    }
  }
  for (const ThreadLocalVariable& variable : threadLocalVariables(runtime)) {
    links.push_back(HeapLink::root(LinkKind::ThreadLocal, Ownership::Unknown, variable.slot,
                                   fmt::format("{}, of {}", runtime.symbols().containing(variable.descriptor).place(),
                                               threadName(variable.thread)),
                                   addressInWord(runtime.abi(), runtime.word(variable.slot, "").valueOr(0))));
  }
  for (const BlockImp& imp : allBlockImps(runtime))
    links.emplace_back(HeapLink::root(LinkKind::Imp, Ownership::Strong, imp.slot, imp.imp.text(), imp.block)).imp =
        imp.imp;
  return tabled_.emplace(std::move(links));
}

void Roots::name(HeapLink& link) const {
  if (link.kind == LinkKind::Global) link.name = heap_.runtime.symbols().containing(link.slot).place();
  if (link.kind != LinkKind::Stack) return;
  const std::vector<ThreadStack>& stacks = heap_.map().stacks;
  const auto stack =
      std::ranges::upper_bound(stacks, link.slot, {}, [](const ThreadStack& each) { return each.range.end(); });
  if (stack != stacks.end()) link.name = threadName(stack->thread);
}

std::vector<HeapLink> Roots::listed(const ObjectGraph& graph, RootRank rank) {
  if (rank != RootRank::Lasting) return rank == RootRank::Transient ? registers_ : std::vector<HeapLink>();
  std::vector<HeapLink> links = inRuntimeTables();
  for (const Address object : graph.keptByKernel())
    links.push_back(HeapLink::root(LinkKind::Kernel, Ownership::Strong, Address(), "until it is cancelled", object));
  return links;
}

const Sweep& Roots::untyped() {
  return untyped_ ? *untyped_ : untyped_.emplace(heap_.runtime.process(), heap_.unaccounted());
}

std::vector<std::pair<const Sweep*, LinkKind>> Roots::sweeps(const ObjectGraph& graph, RootRank rank) {
  if (rank == RootRank::Transient) return {{&stacks_, LinkKind::Stack}};
  if (rank == RootRank::Untyped) return {{&untyped(), LinkKind::Heap}};
  // Over a cable the system's own globals are dear, and are read only as a last resort.
  if (graph.following() != Following::AnyWord || !heap_.map().cachedGlobals) return {{&globals_, LinkKind::Global}};
  if (!cachedGlobals_) cachedGlobals_.emplace(heap_.runtime.process(), *heap_.map().cachedGlobals);
  return {{&globals_, LinkKind::Global}, {&*cachedGlobals_, LinkKind::Global}};
}

void Roots::mark(const ObjectGraph& graph, RootRank rank, std::vector<uint8_t>& isHeld) {
  for (const HeapLink& link : listed(graph, rank)) {
    if (const auto node = nodeHeldBy(graph, link)) isHeld[*node] = 1;
  }
  const unsigned wordSize = heap_.runtime.abi().wordSize;
  for (const auto& each : sweeps(graph, rank)) {
    const Sweep& sweep = *each.first;
    sweep.run([&](size_t /*worker*/, size_t index) {
      forEachWordOutside(sweep.pieces()[index], graph.blocks(), wordSize, [&](Address slot, uint64_t word) {
        if (const auto node = graph.nodeKeptBy(slot, word)) __atomic_store_n(&isHeld[*node], 1, __ATOMIC_RELAXED);
      });
    });
  }
}

HeapLink Roots::linkTo(const ObjectGraph& graph, RootRank rank, NodeId node) {
  const Abi& abi = heap_.runtime.abi();
  const auto aimed = [&](HeapLink link) {
    name(link.aimAt(graph.blocks()[node].address));
    return link;
  };
  const auto links = listed(graph, rank);
  const auto tabled =
      std::ranges::find(links, std::optional(node), [&](const HeapLink& link) { return nodeHeldBy(graph, link); });
  for (const auto& each : sweeps(graph, rank)) {
    const auto found = each.first->collect<HeapLink>([&](const Piece& piece, std::vector<HeapLink>& first) {
      forEachWordOutside(piece, graph.blocks(), abi.wordSize, [&](Address slot, uint64_t word) {
        if (first.empty() && graph.nodeKeptBy(slot, word) == node)
          first.push_back(HeapLink::root(each.second, Ownership::Unknown, slot, "", addressInWord(abi, word)));
      });
    });
    if (!found.empty()) return aimed(found.front());
  }
  return tabled != links.end() ? aimed(*tabled) : HeapLink();
}

std::vector<HeapBlock> Roots::guessBuffers(const ObjectGraph& graph) {
  const Abi& abi = heap_.runtime.abi();
  const std::vector<Range> ranges = heap_.unaccounted();
  std::atomic<size_t> count = 0;
  std::vector<HeapBlock> buffers;
  for (const Sweep* sweep : {&globals(), &stacks(), &untyped()}) {
    const auto found = sweep->collect<HeapBlock>([&](const Piece& piece, std::vector<HeapBlock>& pointed) {
      if (count > kMostGuessedBuffers) return;
      forEachWordOutside(piece, {}, abi.wordSize, [&](Address /*slot*/, uint64_t word) {
        const Address address = addressInWord(abi, word);
        const Range* range = address.isAligned(kMallocQuantum) ? rangeAt(ranges, address) : nullptr;
        if (range == nullptr || graph.nodeAt(address)) return;
        pointed.push_back(
            {address, quantaIn(std::min(range->end() - address, kLargestGuessedBuffer) & ~(kMallocQuantum - 1))});
      });
      count += pointed.size();
    });
    buffers.insert(buffers.end(), found.begin(), found.end());
  }
  return buffers;
}

bool Roots::hasHoles() const {
  const auto hasHole = [](const std::optional<Sweep>& sweep) { return sweep && sweep->swept().unreadable != 0; };
  return globals_.swept().unreadable != 0 || stacks_.swept().unreadable != 0 || hasHole(cachedGlobals_) ||
         hasHole(untyped_);
}

}  // namespace objc_isa
