// A target's writable memory, by what it is for. The heap here is whatever is neither an image's data nor a thread's
// stack, whether or not malloc holds it.
#pragma once

#include <vector>

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

struct ThreadStack {
  size_t thread = 0;  // From 0.
  Range range;        // The part in use.
};

struct MemoryMap {
  std::vector<Range> heap;     // Ascending and disjoint, as are the globals.
  std::vector<Range> globals;  // Over a cable, without the shared cache's.
  std::vector<ThreadStack> stacks;
  std::optional<std::vector<Range>> cachedGlobals;  // Those that are left out so, if any are.
  bool lacksCleanPages = false;  // On a device, the heap has only the pages that the system lists as written to.

  // Runtime::memo keeps one for each stop.
  explicit MemoryMap(const Runtime& runtime);

  std::vector<Range> stackRanges() const;

private:
  // Gives where the images' part of the region ends.
  Address addGlobals(const Process& process, Address start, const Region& region);
  void addHeap(Range range, const Region& region);
};

}  // namespace objc_isa
