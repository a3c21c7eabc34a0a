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

}  // namespace

Result<Address> SideTables::countMapFor(Address object) const {
  if (!tables_) tables_ = findSideTables(runtime_);
  const HeapLayout& layout = runtime_.abi().heap;
  const uint64_t stripe = ((object.value() >> 4) ^ (object.value() >> 9)) % layout.sideTableCount;
  return TRY(*tables_) + (stripe * layout.sideTableStride) + layout.countMapOffset;
}

// pinned | count | deallocating | weakly referenced
Result<SideCount> SideTables::countOf(Address object) const {
  const unsigned wordSize = runtime_.abi().wordSize;
  const Address address = TRY(countMapFor(object));
  const DenseMap map = TRY(DenseMap::read(runtime_, address, DenseMap::Keys::Disguised, wordSize, kSideTable));
  const auto bucket = TRY(map.find(object));
  const uint64_t word = bucket ? bucket->fields.wordAt(1) : 0;
  const unsigned topBit = (8 * wordSize) - 1;
  return SideCount{(word & lowBits(topBit)) >> 2, (word & 1) != 0, (word & 2) != 0, (word >> topBit) != 0};
}

// weak_table_t: entries, their count, the mask, the longest displacement
Result<std::vector<Address>> SideTables::weakReferrersOf(Address object) const {
  const Abi& abi = runtime_.abi();
  const Address address = TRY(countMapFor(object)) + DenseMap::sizeIn(abi);
  const Record table = TRY(runtime_.record(address, abi.words(4), kWeakTable));
  const Address entries = abi.strip(table.wordAt(0));
  const uint64_t mask = table.wordAt(2);
  if ((mask & (mask + 1)) != 0 || table.wordAt(3) > std::min(mask, kLargestDisplacement))
    return Fault::corrupt(address, kWeakTable, "has impossible counts");
  for (uint64_t step = 0; entries && step <= table.wordAt(3); ++step) {
    const Address entry = entries + abi.words(kWeakEntryWords * ((pointerHash(abi, object) + step) & mask));
    if (disguised(abi, TRY(runtime_.word(entry, kWeakTable))) == object.value()) return referrersIn(runtime_, entry);
  }
  return std::vector<Address>();
}

}  // namespace objc_isa
