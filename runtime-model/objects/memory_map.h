// A target's writable memory, by what it is for. No allocator's own records are read, so the heap is
// whatever is neither an image's data nor a thread's stack.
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
  bool lacksCachedGlobals = false;

  // Runtime::memo keeps one for each stop.
  explicit MemoryMap(const Runtime& runtime);

  std::vector<Range> stackRanges() const;
};

}  // namespace objc_isa
