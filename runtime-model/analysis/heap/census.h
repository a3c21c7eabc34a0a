// How many instances each class has.
#pragma once

#include "runtime-model/objects/instance_finder.h"
#include "runtime-model/objects/memory_map.h"

namespace objc_isa {

// What every question about the heap starts from. On a device, making one reads the whole heap.
struct Heap {
  explicit Heap(const Runtime& of)
      : runtime(of), map(MemoryMap::of(of.process())), finder(of), sweep(of.process(), map.heap) {}

  const HeapClass& classOf(const Instance& instance) const { return finder.classes()[instance.cls]; }
  // The live instances of the classes that `wanted` accepts, ascending. It scans nothing if there is no such class.
  std::vector<Instance> instancesWhere(const std::function<bool(const HeapClass&)>& wanted) const;

  const Runtime& runtime;
  MemoryMap map;
  InstanceFinder finder;
  Sweep sweep;
};

// Why a scan may have missed something, one sentence each.
std::vector<std::string> gapsIn(const Process& process, const Swept& swept);
std::vector<std::string> gapsIn(const Heap& heap);

struct ClassCount {
  HeapClass cls;
  uint64_t count = 0;
};

struct Census {
  std::vector<ClassCount> classes;  // Only those with instances.
  uint64_t raw = 0;                 // How many of the instances have a raw isa.
  uint64_t dead = 0;                // Not counted.
};

Census takeCensus(const Heap& heap);

}  // namespace objc_isa
