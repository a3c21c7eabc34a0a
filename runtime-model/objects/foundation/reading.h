// One reading of one of Foundation's objects. Foundation is closed source and never ran here, so a layout goes by
// the class's own ivars where they tell the truth, and fails unless what it reads adds up. 64-bit processes only.
#pragma once

#include "runtime-model/objects/readers/object_reader.h"

namespace objc_isa::foundation {

constexpr const char* kContents = "the object's contents";

// The slots of a hashed collection. A set has no keys.
struct HashSlots {
  Address keys;
  Address values;
  uint64_t capacity = 0;
  uint64_t count = 0;
  uint64_t stride = 8;
  Ownership keyOwnership = Ownership::Strong;
  Ownership valueOwnership = Ownership::Strong;
  bool mayHoldFewer = false;  // Its weak slots empty themselves without telling the count.
};

// How many slots Core Foundation's and Foundation's tables have, by their size index. 0 if there is no such index.
uint64_t capacityAt(uint64_t sizeIndex);

struct Reading {
  const Runtime& runtime;
  const ObjectReader& reader;
  Address object;
  uint64_t limit;  // 0 where only the summary is wanted.
  Summary& summary;
  Holdings& holdings;

  Result<uint64_t> word(uint64_t offset) const { return runtime.word(object + offset, kContents); }
  Result<Address> pointer(uint64_t offset) const { return runtime.pointer(object + offset, kContents); }
  Result<const Ivar*> ivar(std::string_view name) const;
  Result<uint64_t> word(std::string_view name) const { return word(TRY(ivar(name))->offset); }
  // Where the class declares it, or else where every release that we know of has it.
  uint64_t offsetOf(std::string_view name, uint64_t usual) const;
  Fault unexpected() const { return Fault::unsupported(object, "the object", "is not laid out as expected"); }

  void describe(std::string text) const { summary.value = FoundationValue{text, text}; }
  // The text of a string of a class that we read, or else nothing.
  std::optional<std::string> textAt(uint64_t offset) const;

  Result<void> addMember(const char* name, Address slot, Ownership ownership) const;
  // A ring of `capacity` words, of which `count` are used from `first` on.
  Result<void> addElements(Address items, uint64_t count, uint64_t first, uint64_t capacity,
                           Ownership ownership = Ownership::Strong) const;
  Result<void> addHashed(const HashSlots& slots) const;
};

struct KnownLayout {
  enum Traits : uint8_t {
    Plain = 0,
    CoreFoundation = 1,  // Its count is in its second word.
    KeepsIvars = 2,      // It only describes the object, whose ivars tell what it holds.
    Inherited = 4,
    String = 8,
  };

  std::string_view className;
  Result<void> (*read)(const Reading&);
  unsigned traits = Plain;
};

// Each is defined in the file of its name.
std::span<const KnownLayout> collectionLayouts();
std::span<const KnownLayout> valueLayouts();
std::span<const KnownLayout> callbackLayouts();

const KnownLayout* layoutNamed(std::string_view className);

}  // namespace objc_isa::foundation
