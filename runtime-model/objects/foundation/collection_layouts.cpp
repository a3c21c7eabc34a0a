// Arrays, dictionaries, sets and tables. A frozen copy is laid out as the mutable collection whose buffer it shares.
#include <algorithm>

#include "runtime-model/objects/foundation/reading.h"

namespace objc_isa::foundation {
namespace {

Result<void> emptyCollection(const Reading& it) { return it.addElements(it.object, 0, 0, 0); }
Result<void> singleObject(const Reading& it) { return it.addElements(it.object + 8, 1, 0, 1); }

// From iOS 26 its ivars declare a pointer to the elements, but they are still inline.
Result<void> immutableArray(const Reading& it) {
  const uint64_t count = TRY(it.word(8));
  return it.addElements(it.object + 16, count, 0, count);
}

Result<void> arrayWithBuffer(const Reading& it) {
  const uint64_t count = TRY(it.word(8));
  return it.addElements(TRY(it.pointer(16)), count, 0, count);
}

// The ring, u32 first slot, capacity, mutations, count
Result<void> mutableArray(const Reading& it) {
  const Record deque = TRY(it.runtime.record(it.object + it.offsetOf("storage", 16), 24, kContents));
  return it.addElements(it.runtime.abi().strip(deque.word(0)), deque.u32(20), deque.u32(8), deque.u32(12));
}

Result<void> layerArray(const Reading& it) {
  const uint64_t count = TRY(it.word(16));
  const bool isRetained = (TRY(it.word(40)) & 0xff) == 1;
  return it.addElements(TRY(it.pointer(8)), count, 0, count, isRetained ? Ownership::Strong : Ownership::Unknown);
}

Result<void> immutableOrderedSet(const Reading& it) {
  const uint64_t count = TRY(it.word(8)) & lowBits(56);
  return it.addElements(it.object + 16, count, 0, count);
}

Result<void> mutableOrderedSet(const Reading& it) {
  const Address storage = it.object + it.offsetOf("storage", 16);
  TRY(it.addMember("array", storage + 8, Ownership::Strong));
  return it.addMember("index", storage, Ownership::Unknown);
}

Result<void> singleEntryDictionary(const Reading& it) {
  return it.addHashed({it.object + it.offsetOf("_key", 16), it.object + it.offsetOf("_obj", 8), 1, 1});
}

// size index:6 | copies keys:1 | count:57
Result<void> immutableDictionary(const Reading& it) {
  const uint64_t word = TRY(it.word(8));
  return it.addHashed({it.object + 16, it.object + 24, capacityAt(word >> 58), word & lowBits(57), 16});
}

// All the keys and then all the values; u32 mutations; size index:6 | KVO:1 | count:25
Result<void> mutableDictionary(const Reading& it) {
  const uint64_t storage = it.offsetOf("storage", 8);
  const Address keys = TRY(it.pointer(storage));
  const uint64_t word = TRY(it.word(storage + 8)) >> 32;
  const uint64_t capacity = capacityAt(word >> 26);
  return it.addHashed({keys, keys + (8 * capacity), capacity, word & lowBits(25)});
}

Result<void> constantDictionary(const Reading& it) {
  const uint64_t count = TRY(it.word(16));
  return it.addHashed({TRY(it.pointer(24)), TRY(it.pointer(32)), count, count});
}

Result<void> immutableSet(const Reading& it) {
  const uint64_t word = TRY(it.word(8));
  return it.addHashed({Address(), it.object + 16, capacityAt(word >> 58), word & lowBits(58)});
}

// The slots; u32 mutations; size index:6 | count:26
template <uint64_t Usual>
Result<void> mutableSet(const Reading& it) {
  const uint64_t storage = it.offsetOf("storage", Usual);
  const uint64_t word = TRY(it.word(storage + 8)) >> 32;
  return it.addHashed({Address(), TRY(it.pointer(storage)), capacityAt(word >> 26), word & lowBits(26)});
}

// CFArray.c: the low bits of the second word are the callbacks:2 | form:2. With no callbacks, or custom ones, its
// owner may retain the elements itself.
Result<void> cfArray(const Reading& it) {
  constexpr uint64_t kDeque = 2;
  constexpr uint64_t kTypeCallbacks = 1;
  constexpr uint64_t kCustomCallbacks = 3;
  const uint64_t info = TRY(it.word(8));
  const uint64_t count = TRY(it.word(16));
  const uint64_t callbacks = (info >> 2) & 3;
  const Ownership ownership = callbacks == kTypeCallbacks ? Ownership::Strong : Ownership::Unknown;
  if ((info & 1) != 0 || callbacks == 2) return it.unexpected();
  const uint64_t headerSize = callbacks == kCustomCallbacks ? 88 : 48;
  it.holdings.explained.push_back({it.object, headerSize});
  if ((info & 3) != kDeque) return it.addElements(it.object + headerSize, count, 0, count, ownership);
  const Address deque = TRY(it.pointer(40));
  if (!deque) return it.addElements(deque, count, 0, 0);
  const Record header = TRY(it.runtime.record(deque, 16, kContents));
  if (header.wordAt(0) > header.wordAt(1) || count > header.wordAt(1) - header.wordAt(0)) return it.unexpected();
  return it.addElements(deque + 16, count, header.wordAt(0), header.wordAt(1), ownership);
}

// CFBasicHash.c: u16 mutations, u16 flags, u32 count, u16 removed, u8 size index; from +40 the values, then any keys.
// Its callbacks are indexes into a private table, so ownership is unknown.
Result<void> cfHashAt(const Reading& it, Address hash) {
  constexpr uint16_t kHasKeys = 1U << 2;
  const Record record = TRY(it.runtime.record(hash, 48, kContents));
  const bool hasKeys = (record.u16(18) & kHasKeys) != 0;
  const Address keys = hasKeys ? TRY(it.runtime.pointer(hash + 48, kContents)) : Address();
  it.holdings.explained.push_back({hash, 40});
  return it.addHashed({keys, it.runtime.abi().strip(record.word(40)), capacityAt(record.u16(26) & 0xff), record.u32(20),
                       8, Ownership::Unknown, Ownership::Unknown, true});
}

Result<void> cfHash(const Reading& it) { return cfHashAt(it, it.object); }

Result<void> classicTable(const Reading& it) {
  const uint64_t hash = TRY(it.ivar("_ht"))->offset;
  it.holdings.opaque.push_back({it.object + hash, 8});
  return cfHashAt(it, TRY(it.pointer(hash)));
}

struct Slice {
  Address items;
  Ownership ownership = Ownership::Unknown;
};

// Up to iOS 15 a slice has its ownership among its members. Later, only the runtime's weak table tells.
Result<Slice> sliceNamed(const Reading& it, std::string_view name) {
  const Ivar& ivar = *TRY(it.ivar(name));
  Slice slice{TRY(it.pointer(ivar.offset))};
  if (it.limit == 0 || ivar.type.find("usesWeak") == std::string_view::npos) return slice;
  const Type type = parseType(ivar.type).value_or(Type());
  const Bytes bytes = TRY(it.runtime.process().bytes(it.object + ivar.offset, ivar.size, kContents));
  for (const TypedValue& member : decodeValue(type, bytes, 8).parts) {
    if (member.name == "usesStrong" && member.bits != 0) slice.ownership = Ownership::Strong;
    if (member.name == "usesWeak" && member.bits != 0) return Slice{slice.items, Ownership::Weak};
  }
  return slice;
}

Result<void> addSlices(const Reading& it, Slice keys, Slice values) {
  return it.addHashed({keys.items, values.items, TRY(it.word("capacity")), TRY(it.word("count")), 8, keys.ownership,
                       values.ownership, true});
}

Result<void> hashTable(const Reading& it) { return addSlices(it, {}, TRY(sliceNamed(it, "slice"))); }

// A key whose value is nil or a small number is still held.
Result<void> mapTable(const Reading& it) {
  const Slice keys = TRY(sliceNamed(it, "keys"));
  const size_t explained = it.holdings.explained.size();
  const Slice values = TRY(sliceNamed(it, "values"));
  TRY(addSlices(it, keys, values));
  if (keys.ownership != Ownership::Weak && it.holdings.explained.size() > explained)
    it.holdings.opaque.push_back(it.holdings.explained[explained]);
  return {};
}

Result<void> pointerArray(const Reading& it) {
  const Slice slice = TRY(sliceNamed(it, "slice"));
  // It may hold nil, so it is read as if nothing were known of it.
  const size_t first = it.holdings.references.size();
  const uint64_t count = TRY(it.word("count"));
  const uint64_t capacity = TRY(it.word("capacity"));
  TRY(it.addElements(slice.items, count, 0, capacity, Ownership::Unknown));
  for (Reference& each : std::span(it.holdings.references).subspan(first)) each.ownership = slice.ownership;
  return {};
}

constexpr auto kCollectionLayouts = std::to_array<KnownLayout>({
    {"__NSArray0", emptyCollection},
    {"__NSSingleObjectArrayI", singleObject},
    {"__NSArrayI", immutableArray},
    {"__NSArrayI_Transfer", arrayWithBuffer},
    {"NSConstantArray", arrayWithBuffer},
    {"__NSArrayM", mutableArray},
    {"__NSFrozenArrayM", mutableArray},
    {"CALayerArray", layerArray},
    {"__NSDictionary0", emptyCollection},
    {"__NSSingleEntryDictionaryI", singleEntryDictionary},
    {"__NSDictionaryI", immutableDictionary},
    {"__NSDictionaryM", mutableDictionary},
    {"__NSFrozenDictionaryM", mutableDictionary},
    {"NSConstantDictionary", constantDictionary},
    {"__NSSingleObjectSetI", singleObject},
    {"__NSSetI", immutableSet},
    {"__NSSetM", mutableSet<16>},
    {"__NSFrozenSetM", mutableSet<8>},
    {"__NSOrderedSetI", immutableOrderedSet},
    {"__NSOrderedSetM", mutableOrderedSet},
    {"__NSFrozenOrderedSetM", mutableOrderedSet},
    {"NSConcreteHashTable", hashTable},
    {"NSConcreteMapTable", mapTable},
    {"NSConcretePointerArray", pointerArray},
    {"NSClassicHashTable", classicTable},
    {"NSClassicMapTable", classicTable},
    {"__NSCFArray", cfArray, KnownLayout::CoreFoundation},
    {"__NSCFDictionary", cfHash, KnownLayout::CoreFoundation},
    {"__NSCFSet", cfHash, KnownLayout::CoreFoundation},
});

}  // namespace

std::span<const KnownLayout> collectionLayouts() { return kCollectionLayouts; }

}  // namespace objc_isa::foundation
