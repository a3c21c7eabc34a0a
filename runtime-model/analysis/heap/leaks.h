// The instances that no root keeps alive. A false leak is the worst answer, so any word that may be a pointer
// is taken for one, unless the runtime or the compiler says that it keeps nothing alive.
#pragma once

#include "runtime-model/analysis/heap/retain_cycles.h"

namespace objc_isa {

struct Leak {
  Address address;
  ClassRef cls;
  uint64_t size = 0;
  Address owner;  // The first object of the cycle that keeps it, or the object that nothing points to.
};

// Owners of one shape, and all that they keep.
struct LeakGroup {
  std::string description;
  uint64_t owners = 0;
  uint64_t instances = 0;
  uint64_t bytes = 0;                // Buffers included.
  Address example;                   // The owner that keeps most.
  std::optional<RetainCycle> cycle;  // The example's. Absent where no cycle of strong references owns them.
  bool isPointedTo = false;          // With no such cycle: they hold one another by words of unknown ownership.
  std::vector<std::pair<std::string, uint64_t>> classes;  // The commonest first.
};

struct Leaks {
  // False where part of the memory that could hold a reference was not searched.
  bool isCertain = true;
  uint64_t objects = 0;
  uint64_t count = 0;
  uint64_t bytes = 0;
  uint64_t groupCount = 0;
  std::vector<LeakGroup> groups;  // The largest `limit`.
  std::vector<Leak> leaks;        // The first `limit`, by group.
  std::vector<std::string> notes;
};

// Fails where too much of the heap is missing for anything to be called unreachable.
OrError<Leaks> findLeaks(const Heap& heap, uint64_t limit);

}  // namespace objc_isa
