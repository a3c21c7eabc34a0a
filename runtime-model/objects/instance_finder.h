// Tells which words of the heap start an instance. A word qualifies if it starts a malloc quantum and is an isa
// that the runtime could have written for a realized class. A raw isa is just a class pointer, so it must also
// be of a class that uses them, and lie outside other instances and the runtime's own structures.
#pragma once

#include "decoder/objc/isa_table.h"
#include "runtime-model/objc/class.h"
#include "runtime-model/objects/sweep.h"

namespace objc_isa {

struct HeapClass {
  ClassRef ref;
  Address superclass;
  uint32_t size = 0;  // Of an instance. 0 if the class cannot be read.
};

struct Instance {
  Address address;
  uint32_t cls = 0;  // An index into InstanceFinder::classes.
  bool isRaw = false;
  bool isDead = false;  // Its isa says that it is deallocating.
};

class InstanceFinder {
public:
  // The most that a search looks back for the start of the instance that holds a word.
  static constexpr uint64_t kLookBack = 16384;

  explicit InstanceFinder(const Runtime& runtime);

  const std::vector<HeapClass>& classes() const { return classes_; }
  // Why some classes are unknown, so that their instances are missed.
  const std::optional<Fault>& fault() const { return fault_; }

  // Calls `found` with each instance of a piece, ascending. Thread-safe.
  template <class Found>
  void find(const Piece& piece, Found found) const {
    const Bytes before = piece.before.last(std::min<size_t>(piece.before.size(), lookBack_));
    const Address from = piece.start - before.size();
    Position position{Address(), nullptr, structureFrom(from)};
    findIn(from, before, position, [](const Instance&) {});
    findIn(piece.start, piece.bytes, position, found);
  }

  // The live instances that `keep` accepts, ascending.
  template <class Keep>
  std::vector<Instance> list(const Sweep& sweep, Keep keep) const {
    return sweep.collect<Instance>([&](const Piece& piece, std::vector<Instance>& kept) {
      find(piece, [&](const Instance& instance) {
        if (!instance.isDead && keep(instance)) kept.push_back(instance);
      });
    });
  }

private:
  // How far a search has come.
  struct Position {
    Address lastEnd;  // Of the last live instance.
    const IsaTable::Entry* last = nullptr;
    Address structure;  // None of the runtime's structures lies between here and this.
  };

  void describe(const Class& cls, HeapClass& described);
  Address structureFrom(Address address) const;
  static bool mayBeClassPointer(Position position, Address address, uint32_t nextWord) {
    return address < position.lastEnd || address >= position.structure || nextWord == UINT32_MAX;
  }
  bool isClassPointer(Position position, Address start, Bytes bytes, size_t offset) const;
  template <class Found>
  void findIn(Address start, Bytes bytes, Position& position, Found found) const;

  unsigned wordSize_;
  std::vector<HeapClass> classes_;
  std::vector<uint64_t> numericQuanta_;  // By class.
  std::optional<Fault> fault_;
  std::vector<Range> runtimeStructures_;  // Ascending.
  uint64_t lookBack_ = 0;
  std::optional<IsaTable> table_;
};

// Every instruction here shows in the time of a scan, which is why `found` is inlined.
template <class Found>
void InstanceFinder::findIn(Address start, Bytes bytes, Position& position, Found found) const {
  const IsaTable::Probe probe = table_->probe();
  Position now = position;
  for (size_t block = 0; block < bytes.size(); block += IsaFilter::kBlockSize) {
    for (uint64_t passed = table_->filter().pass(bytes.subspan(block)); passed != 0; passed &= passed - 1) {
      const size_t offset = block + (kMallocQuantum * std::countr_zero(passed));
      const Address address = start + offset;
      const auto word = load<uint64_t>(bytes, offset);
      const bool isRaw = (word & 1) == 0;
      const IsaTable::Entry* entry = isRaw ? probe.findRaw(word) : probe.findPacked(word);
      if (entry == nullptr) continue;
      if (isRaw && mayBeClassPointer(now, address, load<uint32_t>(bytes, offset + wordSize_))) [[unlikely]] {
        now.structure = structureFrom(address);
        if (isClassPointer(now, start, bytes, offset)) continue;
      }
      if (!isRaw && probe.isDeallocating(word)) [[unlikely]] {
        found(Instance{address, entry->cls, isRaw, true});
        continue;
      }
      found(Instance{address, entry->cls, isRaw, false});
      now.lastEnd = address + entry->instanceSize;
      now.last = entry;
    }
  }
  position = now;
}

}  // namespace objc_isa
