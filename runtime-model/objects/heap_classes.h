// The classes that can have instances on the heap, and how to know those instances.
#pragma once

#include "runtime-model/objc/class.h"

namespace objc_isa {

struct HeapClass {
  ClassRef ref;
  Address superclass;
  uint32_t size = 0;  // Of an instance. 0 if the class cannot be read.
  bool allowsRawIsa = false;
  // A bit for each of an instance's first quanta that starts with a number, where no class pointer belongs.
  uint64_t numericQuanta = 0;
  bool isCountedBySwift = false;  // Its instances must pass a further test.
  bool isBlock = false;           // Each instance has a size of its own.
};

// Swift's runtime makes instances of its generic classes, and never packs an isa, whatever the class's flags say.
bool mayHaveRawIsa(const Class& cls);

struct HeapClasses {
  std::vector<HeapClass> classes;
  std::optional<Fault> fault;            // Why some are unknown, so that their instances are missed.
  std::vector<Range> runtimeStructures;  // Ascending. They point to classes, and are no instances.

  static HeapClasses of(const Runtime& runtime);
};

}  // namespace objc_isa
