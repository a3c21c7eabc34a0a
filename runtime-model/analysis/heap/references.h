// The references that the instances of a heap hold, and their names.
#pragma once

#include "runtime-model/analysis/heap/census.h"
#include "runtime-model/objc/tables/associations.h"
#include "runtime-model/objects/readers/object_reader.h"

namespace objc_isa {

// A word that points to an object, and whose it is.
struct HeapLink {
  enum class Kind : uint8_t { Ivar, Collection, Block, Association, Pool, Global, Stack, Heap };

  Kind kind = Kind::Heap;
  Ownership ownership = Ownership::Unknown;
  Address slot;
  Address holder;  // Nil unless an object holds it.
  std::optional<ClassRef> holderClass;
  std::string name;  // "next", "[3]", "association keyOne", "thread 1"
  Address target;
};

class References {
public:
  explicit References(const Heap& heap);

  const Heap& heap() const { return heap_; }
  const std::vector<Association>& associations() const { return associations_.rows; }

  // Valid until the next call. Nil references are left out. A second reading is not held to the limit on slots.
  enum class Reading : bool { First, Again };
  const std::vector<Reference>& of(const Instance& instance, Reading reading = Reading::First);
  HeapLink link(const Instance& holder, const Reference& reference);
  // For an owner that need not be on the heap, such as a class.
  HeapLink link(const Association& association) const;
  // Why some references may have been missed so far.
  std::vector<std::string> gaps() const;

private:
  // Null if the class cannot be read.
  const ObjectReader* readerOf(const Instance& instance);

  const Heap& heap_;
  Rows<Association> associations_;
  std::vector<const ObjectReader*> readers_;
  Holdings holdings_;
  uint64_t slotsRead_ = 0;
  std::optional<Fault> fault_;
};

}  // namespace objc_isa
