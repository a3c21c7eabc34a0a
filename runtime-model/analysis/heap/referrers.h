// Who points to an object, and what keeps it alive.
#pragma once

#include "runtime-model/analysis/heap/retain_cycles.h"
#include "runtime-model/objects/identity.h"

namespace objc_isa {

struct Referrers {
  std::string label;
  // Every word that points to it or into it, by address, less those in free memory.
  std::vector<HeapLink> links;
  // The shortest chain from the most telling kind of root, with the root's link first. It is of strong references if
  // it can be, and otherwise of any words. Empty if there is none.
  std::vector<HeapLink> path;
  size_t pathLength = 0;
  bool isPathStrong = true;
  std::optional<RetainCycle> cycle;  // The shortest through it.
  std::vector<std::string> limits;   // Of any search of this target.
  std::vector<std::string> notes;
};

struct ReferrerQuery {
  bool wantsPath = true;
  Following following = Following::Strong;
  uint64_t limit = UINT64_MAX;  // Of the steps that are named.
};

Referrers findReferrers(const Heap& heap, const Identity& object, const ReferrerQuery& query);

}  // namespace objc_isa
