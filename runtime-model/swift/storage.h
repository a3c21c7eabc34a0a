// The memory that a Swift value keeps outside itself: boxes, closures' contexts, and the buffers of strings and
// collections. Each starts with metadata and a count word.
#pragma once

#include "runtime-model/swift/layout.h"

namespace objc_isa::swift {

constexpr uint32_t kHeaderSize = 16;

struct PlacedValue {
  const Layout* layout = nullptr;
  Address address;
  Address box;  // Nil if it lies in place.
};

PlacedValue valueInBox(const Layout& layout, Address box);
// Of an `Any` or a protocol's container at `address`.
Result<PlacedValue> valueInExistential(Layouts& layouts, Address address, Bytes container);
// The object in which Swift throws a value is an NSError.
constexpr std::string_view kErrorClass = "__SwiftNativeNSError";
Result<PlacedValue> valueInError(Layouts& layouts, Address error);

// What a closure captured, or the one value in a box.
struct Captures {
  std::vector<Member> members;
  uint32_t size = 0;
};

class Contexts {
public:
  explicit Contexts(const Runtime& runtime) : layouts_(runtime.memo<Layouts>()) {}

  // False for the metadata of a class, and for anything else.
  bool isContextMetadata(Address metadata) const;
  // Valid until the next call.
  Result<const Captures*> capturesOf(Address context, Address metadata);

private:
  Result<Captures> read(Address context, Address metadata, bool& isShared);
  Type source(std::string_view& path, Address context, const Captures& earlier);

  Layouts& layouts_;
  std::unordered_map<Address, Result<Captures>> byMetadata_;
  Result<Captures> last_ = Captures();
};

// "closure #1 in Feed.load()", without the forwarder that unpacks its context. With no symbol, "closure at" its place.
std::string closureName(const Runtime& runtime, Address code);

// The items of an array, a set or a dictionary. Unused slots keep stale values.
struct Items {
  enum class Kind : uint8_t { Array, Set, Dictionary };

  const Layout* key = nullptr;  // Or the element.
  const Layout* value = nullptr;
  uint64_t count = 0;
  uint64_t slots = 0;
  Address keys, values;
  Address end;     // Of the room for items.
  Bytes occupied;  // Empty for an array.

  // `type` is the collection's or its buffer's, whose generic arguments are the same.
  static Result<Items> read(Layouts& layouts, Address buffer, const Node& type);
  static std::optional<Kind> kindOf(const Node& type);
  static Result<uint64_t> countIn(const Runtime& runtime, Address buffer);

  bool isUsed(uint64_t slot) const { return occupied.empty() || ((occupied[slot / 8] >> (slot % 8)) & 1) != 0; }
  Address keyAt(uint64_t slot) const { return keys + (slot * key->stride()); }
  Address valueAt(uint64_t slot) const { return values + (slot * value->stride()); }
};

// The word of an array, a set or a dictionary that wraps one of Foundation's.
bool isBridged(const Abi& abi, uint64_t word);

//   small:  15 bytes of UTF-8, then | immortal | ASCII | 1 | 0 | length |
//   large:  | flags | bit 60: the text follows a header | 48 bits of length |, | immortal | NSString | 0 | 0 | address
//   |
struct StringWords {
  uint64_t first = 0, second = 0;

  static StringWords in(Bytes value) { return {load<uint64_t>(value), load<uint64_t>(value, 8)}; }
  bool isSmall() const { return BitField{61, 1}.isSet(second); }
  bool isBridged() const { return !isSmall() && BitField{62, 1}.isSet(second); }
  bool isCounted() const { return !isSmall() && (second >> 63) == 0; }
  uint64_t object() const { return second & lowBits(60); }
  uint64_t length() const { return isSmall() ? BitField{56, 4}.of(second) : first & lowBits(48); }
  // The range must lie within its length.
  Result<std::string> text(const Runtime& runtime, uint64_t offset, uint64_t size) const;
};

}  // namespace objc_isa::swift
