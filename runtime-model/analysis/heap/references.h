// What each block of a heap holds, and the names for it.
#pragma once

#include "runtime-model/analysis/heap/heap_link.h"
#include "runtime-model/objc/tables/associations.h"
#include "runtime-model/objects/heap.h"
#include "runtime-model/objects/readers/object_reader.h"

namespace objc_isa {

// The bits above an address may be a signature, a memory tag, a pool's count or Swift's flags.
inline Address addressInWord(const Abi& abi, uint64_t word) { return abi.strip(word & lowBits(48)); }

class References {
public:
  explicit References(const Heap& heap);

  const Heap& heap() const { return heap_; }
  const Runtime& runtime() const { return heap_.runtime; }
  const std::vector<Association>& associations() const { return associations_.rows; }
  // Ascending.
  const std::vector<Address>& weakVariables();
  // Whether its instances keep references outside their ivars, as Swift's do in boxes and contexts.
  bool hasContents(const HeapClass& cls) const;

  // Valid until the next call. What no reader accounts for, such as all of a buffer, is opaque.
  // A second reading is not held to the limit on slots.
  enum class Reading : bool { First, Again };
  const Holdings& of(const HeapBlock& block, Reading reading);
  Address codeOf(const HeapBlock& block);

  std::string label(const HeapBlock& block);
  HeapLink link(const HeapBlock& holder, const Reference& reference, Address target);
  // For an owner that need not be on the heap, such as a class.
  HeapLink link(const Association& association) const;

  // Whether every reference that the blocks read so far hold has been seen, if only as a word.
  bool isComplete() const { return !associations_.fault && !isSpent_; }
  // Why some references may have been missed so far.
  std::vector<std::string> gaps() const;

private:
  // Null for a buffer, and if the class cannot be read.
  const ObjectReader* readerOf(const HeapBlock& block);
  void note(const Fault& fault);

  const Heap& heap_;
  Rows<Association> associations_;
  std::optional<Rows<Address>> weakVariables_;
  std::vector<const ObjectReader*> readers_;
  Holdings holdings_;
  uint64_t slotsLeft_ = 0;
  bool isSpent_ = false;
  std::vector<Fault> faults_;  // The first of each kind.
};

}  // namespace objc_isa
