#include "runtime-model/objc/shared_tables.h"

#include <algorithm>
#include <array>

#include "decoder/objc/string_hash.h"

namespace objc_isa {
namespace {

constexpr const char* kSharedTable = "the shared cache's Objective-C table";
constexpr std::string_view kBaseSelector = "\xf0\x9f\xa4\xaf";
constexpr uint64_t kEntrySize = 8;
constexpr uint32_t kSlotsTried = 64;
constexpr uint32_t kMaxImages = 1 << 16;

// A hash table: its head, u32 scramble[256], u8 tab[mask + 1], u8 check[capacity], i32 names[capacity].
constexpr uint64_t kSaltOffset = 24;
constexpr uint64_t kScrambleOffset = 32;
constexpr uint64_t kTabOffset = kScrambleOffset + (uint64_t{256} * 4);

struct HashShape {
  uint32_t capacity, occupied, shift, mask;
};

Address namesIn(Address table, const HashShape& shape) { return table + kTabOffset + shape.mask + 1 + shape.capacity; }

struct ArrayHead {
  uint32_t count, entrySize;
};

struct OptimizationHeader {
  uint32_t version, flags;
  uint64_t headersRo, headersRw, selectors, classes, protocols, selectorBase;
};

Address unlessZero(Address base, int64_t offset) { return offset == 0 ? Address() : base.offsetBy(offset); }

Result<Address> followRelative(const Runtime& runtime, Address field) {
  const uint64_t word = TRY(runtime.word(field, kSharedTable));
  return field.offsetBy(BitField{0, runtime.abi().wordSize * 8}.signedOf(word));
}

Result<Address> elementOf(const Process& process, Address array, uint32_t index) {
  const auto head = TRY(process.read<ArrayHead>(array, kSharedTable));
  if (index >= head.count) return Fault::corrupt(array, kSharedTable, "has no image at that index");
  return array + sizeof head + (uint64_t{index} * head.entrySize);
}

}  // namespace

SharedTables::SharedTables(const Runtime& runtime) : runtime_(runtime) {
  const SharedCache* cache = runtime.process().sharedCache();
  if (cache == nullptr) return;
  const uint64_t offset = cache->header() != nullptr ? cache->header()->objcOptsOffset() : 0;
  // libobjc repeats the header's offsets, cut to 32 bits, beside the debugger variables that a device has sent already.
  const bool triesCopy = offset == 0 || (offset <= INT32_MAX && runtime.process().isDistant(cache->base() + offset));
  if (const Image* libobjc = triesCopy ? runtime.libobjc().image() : nullptr) {
    if (const Range opt = libobjc->section("__objc_opt_ro").valueOr({}); opt.size != 0) openObjcOpt(opt.start);
  }
  const auto isInCache = [&](Address table) { return cache->range().contains(table); };
  if (offset != 0 &&
      !std::ranges::all_of(std::array{selectors_, classes_, protocols_, headersRo_, headersRw_, selectorBase_},
                           isInCache))
    openOptimizationHeader(cache->base(), offset);
  if (!runtime.abi().isUntried) return;
  if (const auto tally = test(); hasFailed(runtime.process(), tally)) {
    failedTest_ = tally;
    selectors_ = classes_ = protocols_ = Address();
  }
}

Result<Tally> SharedTables::test() const {
  if (failedTest_) return *failedTest_;
  const Process& process = runtime_.process();
  Tally tally;
  for (const Address table : {selectors_, classes_, protocols_}) {
    if (!table) continue;
    const auto shape = TRY(process.read<HashShape>(table + (hasVersionedTables_ ? 4 : 0), kSharedTable));
    // One name tests the hash and every part of the table, and is a few trips to a device.
    for (uint64_t index = 0; index < std::min(shape.capacity, kSlotsTried); ++index) {
      const auto offset = TRY(process.read<int32_t>(namesIn(table, shape) + (index * 4), kSharedTable));
      const std::string_view name = offset == 0 ? "" : TRY(process.string(table.offsetBy(offset), kSharedTable));
      if (name.empty()) continue;
      const auto slot = TRY(findSlot(table, name));
      tally.add(slot && slot->index == index);
      break;
    }
  }
  return tally;
}

void SharedTables::openOptimizationHeader(Address cache, uint64_t offset) {
  const auto header = runtime_.process().read<OptimizationHeader>(cache + offset, kSharedTable);
  if (!header || header->version == 0) return;
  const auto at = [&](uint64_t field) { return unlessZero(cache, static_cast<int64_t>(field)); };
  hasVersionedTables_ = true;
  headersRo_ = at(header->headersRo);
  headersRw_ = at(header->headersRw);
  selectors_ = at(header->selectors);
  classes_ = at(header->classes);
  protocols_ = at(header->protocols);
  selectorBase_ = at(header->selectorBase);
}

void SharedTables::openObjcOpt(Address start) {
  const Process& process = runtime_.process();
  const auto at = [&](uint64_t field) {
    return unlessZero(start, process.read<int32_t>(start + field, kSharedTable).valueOr(0));
  };
  const uint32_t version = process.read<uint32_t>(start, kSharedTable).valueOr(0);
  if (version == 13) {
    hasOldHeaders_ = true;
    selectors_ = at(4);
    classes_ = at(12);
  } else if (version == 15 || version == 16) {
    hasVersionedTables_ = version == 16;
    selectors_ = at(8);
    headersRo_ = at(12);
    headersRw_ = at(24);
    classes_ = at(version == 15 ? 16 : 32);
    if (version == 16) protocols_ = at(36);
    if (version == 16) selectorBase_ = unlessZero(start, process.read<int64_t>(start + 40, kSharedTable).valueOr(0));
  }
}

Result<std::optional<SharedTables::Slot>> SharedTables::findSlot(Address table, std::string_view name) const {
  const Process& process = runtime_.process();
  const auto shape = TRY(process.read<HashShape>(table + (hasVersionedTables_ ? 4 : 0), kSharedTable));
  if (shape.capacity == 0) return std::optional<Slot>();
  const uint64_t hash = lookup8(name, TRY(process.read<uint64_t>(table + kSaltOffset, kSharedTable)));
  const uint64_t row = TRY(process.read<uint8_t>(table + kTabOffset + (hash & shape.mask), kSharedTable));
  const auto index = static_cast<uint32_t>(shape.shift >= 64 ? 0 : hash >> shape.shift) ^
                     TRY(process.read<uint32_t>(table + kScrambleOffset + (row * 4), kSharedTable));
  if (index >= shape.capacity) return Fault::corrupt(table, kSharedTable, "hashes past its end");

  const Address names = namesIn(table, shape);
  const auto offset = TRY(process.read<int32_t>(names + (uint64_t{index} * 4), kSharedTable));
  const Address found = table.offsetBy(offset);
  if (offset == 0 || TRY(process.string(found, kSharedTable)) != name) return std::optional<Slot>();
  return std::optional(Slot{found, index, shape.capacity, names + (uint64_t{shape.capacity} * 4)});
}

Result<Address> SharedTables::findSelector(std::string_view name) const {
  const auto slot = TRY(findSlot(selectors_, name));
  return slot ? slot->name : Address();
}

Result<void> SharedTables::readSelectorTable() const {
  const auto shape = TRY(runtime_.process().read<HashShape>(selectors_ + (hasVersionedTables_ ? 4 : 0), kSharedTable));
  TRY(runtime_.process().bytes(selectors_, namesIn(selectors_, shape) + (uint64_t{shape.capacity} * 4) - selectors_,
                               kSharedTable));
  return {};
}

// From version 16: image or count:16 | offset or index:47 | duplicate
// Before: header offset or index:32 | class offset, or count:31 and a set bit
Result<SharedTables::Entry> SharedTables::readEntry(Address table, Address address) const {
  const auto word = TRY(runtime_.process().read<uint64_t>(address, kSharedTable));
  const bool isDuplicate = (word & 1) != 0;
  if (!hasVersionedTables_) {
    if (isDuplicate) return Entry{{}, {}, word >> 32, BitField{1, 31}.of(word)};
    return Entry{table.offsetBy(BitField{0, 32}.signedOf(word)), table.offsetBy(BitField{32, 32}.signedOf(word))};
  }
  const uint64_t offset = BitField{1, 47}.of(word);
  if (isDuplicate) return Entry{{}, {}, offset, word >> 48};
  return Entry{runtime_.process().sharedCache()->base() + offset, TRY(headerInfoAt(static_cast<uint32_t>(word >> 48)))};
}

Result<std::vector<SharedTables::LoadedClass>> SharedTables::findIn(Address table, std::string_view name) const {
  std::vector<LoadedClass> found;
  if (!table) return found;
  const auto slot = TRY(findSlot(table, name));
  if (!slot) return found;
  Address first = slot->values + (slot->index * kEntrySize);
  const Entry head = TRY(readEntry(table, first));
  if (head.duplicates > kMaxImages) return Fault::corrupt(first, kSharedTable, "has an impossible count");
  // The duplicates follow the entries and a u32 count.
  if (head.duplicates != 0) first = slot->values + ((slot->capacity + head.firstDuplicate) * kEntrySize) + 4;

  for (uint64_t index = 0; index < std::max<uint64_t>(head.duplicates, 1); ++index) {
    const Entry entry = TRY(readEntry(table, first + (index * kEntrySize)));
    if (const Image* image = TRY(imageOf(entry.headerInfo))) found.push_back({entry.cls, image});
  }
  return found;
}

Result<Address> SharedTables::headerInfoAt(uint32_t index) const {
  return elementOf(runtime_.process(), headersRo_, index);
}

// Null if the image is not loaded.
Result<const Image*> SharedTables::imageOf(Address headerInfo) const {
  const Address header = hasOldHeaders_ ? TRY(runtime_.pointer(headerInfo + runtime_.abi().wordSize, kSharedTable))
                                        : TRY(followRelative(runtime_, headerInfo));
  return runtime_.process().images().at(header);
}

Result<std::vector<SharedTables::LoadedImage>> SharedTables::loadedImages() const {
  std::vector<LoadedImage> loaded;
  const auto count = TRY(runtime_.process().read<uint32_t>(headersRo_, kSharedTable));
  for (uint32_t index = 0; index < std::min(count, kMaxImages); ++index) {
    const Address info = TRY(headerInfoAt(index));
    if (const Image* image = TRY(imageOf(info))) {
      loaded.push_back({image, TRY(followRelative(runtime_, info + runtime_.abi().wordSize))});
    }
  }
  return loaded;
}

Result<Address> SharedTables::selectorBase() const {
  if (selectorBase_) return selectorBase_;
  const Address found = hasSelectors() ? TRY(findSelector(kBaseSelector)) : Address();
  if (found) return found;
  return Fault::unsupported(Address(), "the shared cache's selector base", "cannot be found");
}

Result<bool> SharedTables::isImageLoaded(uint32_t index) const {
  if (!runtime_.process().hasRun()) {
    const Address info = TRY(headerInfoAt(index));
    return TRY(imageOf(info)) != nullptr;
  }
  if (!headersRw_) return Fault::unsupported(Address(), "the shared cache's list of loaded images", "cannot be found");
  const Address flags = TRY(elementOf(runtime_.process(), headersRw_, index));
  return (TRY(runtime_.word(flags, kSharedTable)) & 1) != 0;
}

}  // namespace objc_isa
