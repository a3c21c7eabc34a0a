// What keeps objects alive from outside the heap's own blocks.
#pragma once

#include "runtime-model/analysis/heap/object_graph.h"

namespace objc_isa {

// From the most telling to the least.
enum class RootRank : uint8_t {
  Lasting,    // Globals, thread-local variables, pools, the blocks behind IMPs, and associations on classes.
  Transient,  // Stacks and registers, where a word may be left over.
  Untyped,    // Memory that is in no known block, and may itself be free.
};

class Roots {
public:
  explicit Roots(References& references);

  const Sweep& globals() const { return globals_; }
  const Sweep& stacks() const { return stacks_; }
  // Each `target` is the address in the word, whatever is there.
  const std::vector<HeapLink>& inRegisters() const { return registers_; }
  const std::vector<HeapLink>& inRuntimeTables();
  // Gives a word in a global or a stack its name.
  void name(HeapLink& link) const;

  // Sets the flag of each node that such a root points to.
  void mark(const ObjectGraph& graph, RootRank rank, std::vector<uint8_t>& isHeld);
  // There must be such a root.
  HeapLink linkTo(const ObjectGraph& graph, RootRank rank, NodeId node);
  // What memory in no known block may be divided into, going by the addresses that words point to.
  std::vector<HeapBlock> guessBuffers(const ObjectGraph& graph);

  // Whether some of the memory that was to be searched could not be read.
  bool hasHoles() const;

private:
  std::vector<HeapLink> listed(const ObjectGraph& graph, RootRank rank);
  std::vector<std::pair<const Sweep*, HeapLink::Kind>> sweeps(const ObjectGraph& graph, RootRank rank);
  const Sweep& untyped();

  References& references_;
  const Heap& heap_;
  Sweep globals_, stacks_;
  std::optional<Sweep> cachedGlobals_, untyped_;
  std::vector<HeapLink> registers_;
  std::optional<std::vector<HeapLink>> tabled_;
};

}  // namespace objc_isa
