// How many instances each class has.
#pragma once

#include "runtime-model/objects/heap.h"

namespace objc_isa {

struct ClassCount {
  HeapClass cls;
  uint64_t count = 0;
  uint64_t bytes = 0;
};

struct Census {
  std::vector<ClassCount> classes;  // Only those with instances.
  uint64_t raw = 0;                 // How many of the instances have a raw isa.
  uint64_t buffers = 0;             // The blocks that are no instances. Only malloc's records give them.
  uint64_t bufferBytes = 0;
  uint64_t dead = 0;  // Not counted.
};

Census takeCensus(const Heap& heap);

}  // namespace objc_isa
