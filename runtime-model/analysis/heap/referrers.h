// Who points to an object, and what keeps it alive.
#pragma once

#include "runtime-model/analysis/heap/object_graph.h"
#include "runtime-model/analysis/heap/pools.h"

namespace objc_isa {

class Referrers {
public:
  Referrers(const Heap& heap, Address object);

  // Every word that points to it, by address.
  const std::vector<HeapLink>& links() const { return links_; }
  // The shortest chain of strong references from a global, a pool or an association on a class; failing those, from
  // a stack. The root's link comes first. Empty if there is none.
  std::vector<HeapLink> pathFromRoot(Unmanaged unmanaged);
  std::vector<std::string> gaps() const;

private:
  void addWordsIn(const Sweep& sweep, HeapLink::Kind kind);
  HeapLink* linkAt(Address slot);
  bool hasUnexplained() const;
  void explainBy(const std::vector<Instance>& holders);
  void explainByNeighbours();
  void explainByTables();
  void nameRoot(HeapLink& link) const;
  std::vector<HeapLink> poolLinks();
  std::vector<HeapLink> wordsIn(const ObjectGraph& graph, const Sweep& sweep, HeapLink::Kind kind) const;
  std::vector<HeapLink> lastingRoots(const ObjectGraph& graph);
  std::vector<HeapLink> pathFrom(const ObjectGraph& graph, const std::vector<HeapLink>& roots) const;

  const Heap& heap_;
  Address object_;
  References references_;
  Sweep globals_, stacks_;
  std::optional<Pools> pools_;
  std::vector<HeapLink> links_;
  std::vector<std::string> gaps_;
};

}  // namespace objc_isa
