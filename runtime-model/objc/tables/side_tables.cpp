#include "runtime-model/objc/tables/side_tables.h"

#include <algorithm>

#include "runtime-model/objc/dense_map.h"
#include "runtime-model/objc/local_symbols.h"

namespace objc_isa {
namespace {

constexpr const char* kSideTable = "the side table";
constexpr const char* kWeakTable = "the weak table";
constexpr uint64_t kWeakEntryWords = 5;
constexpr uint64_t kLargestDisplacement = 1 << 16;

Result<Address> findSideTables(const Runtime& runtime) {
  if (const auto exported = runtime.libobjc().word("_objc_debug_side_tables_map"); exported && *exported != 0)
    return runtime.abi().strip(*exported);
  const auto map = findTable(runtime, kSideTablesMapSymbol, kSideTable);
  return map ? map : findTable(runtime, kSideTableBufSymbol, kSideTable);
}

// weak_entry_t: the object, then four referrers, or else their array, a marked count and the array's mask.
Result<std::vector<Address>> referrersIn(const Runtime& runtime, Address entryAddress) {
  const Abi& abi = runtime.abi();
  const Record entry = TRY(runtime.record(entryAddress, abi.words(kWeakEntryWords), kWeakTable));
  const bool isOutOfLine = abi.heap.weakOutOfLineMark.of(entry.wordAt(2)) == abi.heap.weakOutOfLineValue;
  const uint64_t count = isOutOfLine ? std::min(entry.wordAt(3), kMaxReadSize) + 1 : kWeakEntryWords - 1;
  const Address array = isOutOfLine ? abi.strip(entry.wordAt(1)) : entryAddress + abi.wordSize;
  const Record words = TRY(runtime.record(array, abi.words(count), kWeakTable));
  std::vector<Address> referrers;
  for (uint64_t index = 0; index < count; ++index) {
    const uint64_t word = words.wordAt(index);
    if (word != 0) referrers.push_back(abi.strip(abi.heap.disguisesWeakReferrers ? disguised(abi, word) : word));
  }
  std::ranges::sort(referrers);
  return referrers;
}

uint64_t stripeOf(const HeapLayout& layout, Address object) {
  return ((object.value() >> 4) ^ (object.value() >> 9)) % layout.sideTableCount;
}

Address countMapIn(const HeapLayout& layout, Address tables, uint64_t stripe) {
  return tables + (stripe * layout.sideTableStride) + layout.countMapOffset;
}

Result<DenseMap> readCountMap(const Runtime& runtime, Address address) {
  return DenseMap::read(runtime, address, DenseMap::Form::DisguisedKeys, runtime.abi().wordSize, kSideTable);
}

// weak_table_t, which follows the count map.
struct WeakTable {
  Address entries;
  uint64_t count, mask, displacement;

  static Result<WeakTable> after(const Runtime& runtime, Address countMap) {
    const Address address = countMap + DenseMap::sizeIn(runtime.abi());
    const Record head = TRY(runtime.record(address, runtime.abi().words(4), kWeakTable));
    const WeakTable table{runtime.abi().strip(head.wordAt(0)), head.wordAt(1), head.wordAt(2), head.wordAt(3)};
    if ((table.mask & (table.mask + 1)) != 0 || table.displacement > std::min(table.mask, kLargestDisplacement))
      return Fault::corrupt(address, kWeakTable, "has impossible counts");
    return table;
  }

  Address entryAt(const Abi& abi, uint64_t index) const {
    return entries + abi.words(kWeakEntryWords * (index & mask));
  }
  Result<Address> objectAt(const Runtime& runtime, uint64_t index) const {
    return Address(disguised(runtime.abi(), TRY(runtime.word(entryAt(runtime.abi(), index), kWeakTable))));
  }
};

// A few entries are enough to tell, and each stripe with any is a trip to a device.
constexpr uint32_t kEnoughTries = 8;

}  // namespace

Result<Tally> testCountMaps(const Runtime& runtime) {
  const HeapLayout& layout = runtime.abi().heap;
  const Address tables = TRY(findSideTables(runtime));
  Tally tally;
  for (uint64_t stripe = 0; stripe < layout.sideTableCount && tally.tried < kEnoughTries; ++stripe) {
    const DenseMap map = TRY(readCountMap(runtime, countMapIn(layout, tables, stripe)));
    tally.add(TRY(map.test()));
    for (const DenseMap::Bucket& bucket : TRY(map.all(DenseMap::kSampledBuckets)))
      tally.add(stripeOf(layout, bucket.key) == stripe);
  }
  return tally;
}

Result<Tally> testWeakTables(const Runtime& runtime) {
  const Abi& abi = runtime.abi();
  const Address tables = TRY(findSideTables(runtime));
  Tally tally;
  for (uint64_t stripe = 0; stripe < abi.heap.sideTableCount && tally.tried < kEnoughTries; ++stripe) {
    const WeakTable table = TRY(WeakTable::after(runtime, countMapIn(abi.heap, tables, stripe)));
    if (!table.entries && table.count == 0 && table.mask == 0) continue;
    uint64_t count = 0;
    for (uint64_t index = 0; index <= table.mask && index < DenseMap::kSampledBuckets; ++index) {
      const Address object = TRY(table.objectAt(runtime, index));
      if (!object) continue;
      ++count;
      tally.add(stripeOf(abi.heap, object) == stripe &&
                ((index - pointerHash(abi, object)) & table.mask) <= table.displacement);
    }
    tally.add(table.mask < DenseMap::kSampledBuckets ? count == table.count : count <= table.count);
  }
  return tally;
}

SideTables::SideTables(const Runtime& runtime) : runtime_(runtime), tables_(findSideTables(runtime)) {}

// pinned | count | deallocating | weakly referenced
Result<SideCount> SideTables::countOf(Address object) const {
  const unsigned wordSize = runtime_.abi().wordSize;
  const Address address = countMapIn(runtime_.abi().heap, TRY(tables_), stripeOf(runtime_.abi().heap, object));
  TRY(requireConsistent<testCountMaps>(runtime_, kSideTable));
  const DenseMap map = TRY(readCountMap(runtime_, address));
  const auto bucket = TRY(map.find(object));
  const uint64_t word = bucket ? bucket->fields.wordAt(1) : 0;
  const unsigned topBit = (8 * wordSize) - 1;
  return SideCount{(word & lowBits(topBit)) >> 2, (word & 1) != 0, (word & 2) != 0, (word >> topBit) != 0};
}

Result<std::vector<Address>> SideTables::weakReferrersOf(Address object) const {
  const Abi& abi = runtime_.abi();
  const Address countMap = countMapIn(abi.heap, TRY(tables_), stripeOf(abi.heap, object));
  TRY(requireConsistent<testWeakTables>(runtime_, kWeakTable));
  const WeakTable table = TRY(WeakTable::after(runtime_, countMap));
  for (uint64_t tag = 0; table.entries && tag < memoryTagCount(abi); ++tag) {
    const Address key = withMemoryTag(abi, object, tag);
    for (uint64_t step = 0; step <= table.displacement; ++step) {
      const uint64_t index = pointerHash(abi, key) + step;
      if (TRY(table.objectAt(runtime_, index)) == key) return referrersIn(runtime_, table.entryAt(abi, index));
    }
  }
  return std::vector<Address>();
}

Result<void> SideTables::addWeakVariables(std::vector<Address>& variables) const {
  constexpr uint64_t kMostRead = 1 << 26;
  const Abi& abi = runtime_.abi();
  const Address tables = TRY(tables_);
  TRY(requireConsistent<testWeakTables>(runtime_, kWeakTable));
  uint64_t read = 0;
  for (uint64_t stripe = 0; stripe < abi.heap.sideTableCount; ++stripe) {
    const WeakTable table = TRY(WeakTable::after(runtime_, countMapIn(abi.heap, tables, stripe)));
    for (uint64_t index = 0; table.entries && index <= table.mask; ++index) {
      if (++read % 4096 == 0) runtime_.process().progress("Reading weak tables", stripe, abi.heap.sideTableCount);
      if (read + variables.size() > kMostRead)
        return Fault::unsupported(tables, kWeakTable, "has more entries than are read");
      if (!TRY(table.objectAt(runtime_, index))) continue;
      std::ranges::copy(TRY(referrersIn(runtime_, table.entryAt(abi, index))), std::back_inserter(variables));
    }
  }
  return {};
}

Rows<Address> SideTables::allWeakVariables() const {
  Rows<Address> variables;
  variables.fault = addWeakVariables(variables.rows).failureIfAny();
  std::ranges::sort(variables.rows);
  return variables;
}

}  // namespace objc_isa
