// Tells which blocks, or which words of the heap, start an instance: those with an isa that the runtime could have
// written for a realized class. A raw isa is just a class pointer, so it must also be of a class that uses them.
// A block must be large enough. A word must start a malloc quantum, and if it is a raw isa, lie outside other
// instances and the runtime's own structures.
#pragma once

#include <algorithm>

#include "decoder/objc/isa_table.h"
#include "runtime-model/objects/field_probes.h"
#include "runtime-model/objects/sweep.h"
#include "runtime-model/swift/counts.h"

namespace objc_isa {

// A block in use. A scan finds only the instances, and gives each the size of its class, or for one of
// Objective-C's blocks the size in its descriptor.
struct HeapBlock {
  enum class Kind : uint8_t { Buffer, Dead, Packed, Raw };  // Dead: its header says that it is deallocating.

  Address address;
  uint32_t quanta = 0;
  uint32_t cls : 24 = 0;  // An index into Heap::classes, unless it is a buffer.
  Kind kind : 8 = Kind::Buffer;

  uint64_t size() const { return uint64_t{quanta} * kMallocQuantum; }
  bool isInstance() const { return kind >= Kind::Packed; }
};
static_assert(sizeof(HeapBlock) == 16);

inline uint32_t quantaIn(uint64_t size) {
  return static_cast<uint32_t>(std::min<uint64_t>(alignUp(size, kMallocQuantum) / kMallocQuantum, UINT32_MAX));
}

class InstanceFinder {
public:
  // The most that a search looks back for the start of the instance that holds a word.
  static constexpr uint64_t kLookBack = 16384;

  InstanceFinder(const Runtime& runtime, HeapClasses known);

  const HeapClasses& known() const { return known_; }
  // Gives each block its class. One whose start cannot be read is a buffer, and is added to `unreadable`. Thread-safe.
  void classify(const Memory& memory, std::span<const Range> blocks, std::vector<HeapBlock>& found,
                std::vector<Range>& unreadable) const;
  // Gives the instances of a piece, ascending, a few at a time. Thread-safe.
  using Visitor = std::function<void(std::span<const HeapBlock>)>;
  void scan(const Piece& piece, const Visitor& visit) const;

private:
  enum class Basis : bool { Block, Scan };

  // How far a search has come.
  struct Position {
    Address lastEnd;  // Of the last live instance.
    const IsaTable::Entry* last = nullptr;
    Address structure;  // None of the runtime's structures lies between here and this.

    bool mayBeClassPointer(Address address, uint32_t nextWord) const {
      return address < lastEnd || address >= structure || nextWord == UINT32_MAX;
    }
  };

  Address structureFrom(Address address) const;
  bool isClassPointer(Position position, Address start, Bytes bytes, size_t offset) const;
  HeapBlock::Kind judgeByCounts(Address object, swift::CountWord word, const Memory& memory, Basis basis) const;
  HeapBlock::Kind kindOf(const IsaTable::Probe& probe, uint32_t cls, Address address, Bytes quantum,
                         const Memory& memory, Basis basis) const;
  void scanBytes(Address start, Bytes bytes, Position& position, const Visitor& visit) const;

  const Runtime& runtime_;
  unsigned wordSize_;
  HeapClasses known_;
  uint64_t lookBack_ = 0;
  std::optional<IsaTable> table_;
  FieldProbes probes_;
};

}  // namespace objc_isa
