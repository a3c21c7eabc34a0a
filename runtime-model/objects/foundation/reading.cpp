#include "runtime-model/objects/foundation/reading.h"

#include <algorithm>

#include "runtime-model/objects/identity.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa::foundation {
namespace {

constexpr uint64_t kMostSlots = kMaxReadSize / 16;
// A larger table is checked against its count only when all of it is wanted.
constexpr uint64_t kMostSlotsChecked = 1 << 14;

// Nil, Core Foundation's mark of a removed item, and a weak table's.
bool isUnused(uint64_t word) { return word <= 1 || word == UINT64_MAX; }

// A mutable set marks a removed item with a static object. No real item is there twice, so the marker is the word
// in an image that is there once for each item too many.
std::optional<uint64_t> deletedMarker(const Runtime& runtime, const HashSlots& slots, std::vector<uint64_t> words) {
  if (slots.keys) return std::nullopt;
  const size_t excess = words.size() - slots.count;
  std::ranges::sort(words);
  std::vector<uint64_t> candidates;
  for (auto first = words.begin(); first != words.end();) {
    const auto last = std::upper_bound(first, words.end(), *first);
    if (static_cast<size_t>(last - first) == excess && runtime.process().imageContaining(Address(*first)) != nullptr)
      candidates.push_back(*first);
    first = last;
  }
  if (candidates.size() > 1) {
    std::erase_if(candidates, [&](uint64_t word) {
      return !runtime.symbols().containing(Address(word)).name.ends_with("DeletedMarker");
    });
  }
  return candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
}

Result<void> addEntry(const Reading& it, const HashSlots& slots, uint64_t offset, uint64_t value, uint64_t position) {
  std::vector<Reference>& references = it.holdings.references;
  if (const Address key = slots.keys + offset; slots.keys)
    references.push_back(
        {Reference::Kind::Key, slots.keyOwnership, key, TRY(it.runtime.word(key, kContents)), position});
  const auto kind = slots.keys ? Reference::Kind::Value : Reference::Kind::Element;
  references.push_back({kind, slots.valueOwnership, slots.values + offset, value, position});
  return {};
}

void explainTable(const HashSlots& slots, Holdings& holdings) {
  const uint64_t size = slots.capacity * slots.stride;
  if (slots.keys) holdings.explained.push_back({slots.keys, size});
  if (slots.stride == 8) holdings.explained.push_back({slots.values, size});
}

}  // namespace

uint64_t capacityAt(uint64_t sizeIndex) {
  constexpr std::array<uint32_t, 33> kCapacities{
      0,      3,      7,      13,     23,     41,      71,      127,     191,     251,      383,
      631,    1087,   1723,   2803,   4523,   7351,    11959,   19447,   31231,   50683,    81919,
      132607, 214519, 346607, 561109, 907759, 1468927, 2376191, 3845119, 6221311, 10066421, 16287743};
  return sizeIndex < kCapacities.size() ? kCapacities.at(sizeIndex) : 0;
}

const KnownLayout* layoutNamed(std::string_view className) {
  for (const auto layouts : {valueLayouts(), collectionLayouts(), callbackLayouts()}) {
    if (const auto found = std::ranges::find(layouts, className, &KnownLayout::className); found != layouts.end())
      return &*found;
  }
  return nullptr;
}

Result<const Ivar*> Reading::ivar(std::string_view name) const {
  const std::vector<PlacedIvar>& ivars = reader.shape().ivars;
  const auto found = std::ranges::find(ivars, name, [](const PlacedIvar& each) { return each.ivar.name; });
  if (found == ivars.end()) return unexpected();
  return &found->ivar;
}

uint64_t Reading::offsetOf(std::string_view name, uint64_t usual) const {
  const auto declared = ivar(name);
  return declared ? (*declared)->offset : usual;
}

std::optional<std::string> Reading::textAt(uint64_t offset) const {
  const Identity string = identify(runtime, word(offset).valueOr(0));
  Summary read{string.value, {}, {}};
  const KnownLayout* layout = string.kind == ObjectKind::Instance ? layoutNamed(string.cls->ref().name) : nullptr;
  if (layout != nullptr && (layout->traits & KnownLayout::String) != 0)
    read = readerFor(*string.cls).summary(string.address).valueOr({});
  const std::string* text = read.value ? std::get_if<std::string>(&read.value->value) : nullptr;
  return text != nullptr ? std::optional(*text) : std::nullopt;
}

Result<void> Reading::addMember(const char* name, Address slot, Ownership ownership) const {
  if (const uint64_t held = TRY(runtime.word(slot, kContents)); held != 0)
    holdings.references.push_back({Reference::Kind::Ivar, ownership, slot, held, slot - object, name});
  return {};
}

Result<void> Reading::addElements(Address items, uint64_t count, uint64_t first, uint64_t capacity,
                                  Ownership ownership) const {
  if (count > capacity || first > capacity || capacity > kMostSlots) return unexpected();
  summary.count = count;
  for (uint64_t index = 0; index < std::min(count, limit); ++index, ++holdings.slotsRead) {
    const Address slot = items + (8 * ((first + index) % capacity));
    const uint64_t held = TRY(runtime.word(slot, kContents));
    if (held == 0 && ownership == Ownership::Strong) return unexpected();
    holdings.references.push_back({Reference::Kind::Element, ownership, slot, held, index});
  }
  if (limit >= count && capacity != 0) holdings.explained.push_back({items, 8 * capacity});
  return {};
}

Result<void> Reading::addHashed(const HashSlots& slots) const {
  if (slots.count > slots.capacity || slots.capacity > kMostSlots) return unexpected();
  summary.count = slots.count;
  if (limit == 0) return {};
  const bool isWhole = limit >= slots.count || slots.capacity <= kMostSlotsChecked;
  std::vector<uint64_t> used;
  std::vector<uint64_t> values;
  for (uint64_t at = 0; at < slots.capacity * slots.stride && (isWhole || used.size() < limit); at += slots.stride) {
    ++holdings.slotsRead;
    const uint64_t value = TRY(runtime.word(slots.values + at, kContents));
    if (isUnused(value) || (slots.keys && TRY(runtime.word(slots.keys + at, kContents)) == 0)) continue;
    used.push_back(at);
    values.push_back(value);
  }
  const bool hasExcess = isWhole && used.size() > slots.count;
  const auto marker = hasExcess ? deletedMarker(runtime, slots, values) : std::nullopt;
  const uint64_t expected = isWhole ? slots.count : std::min(slots.count, limit);
  if (hasExcess ? !marker : used.size() < expected && !slots.mayHoldFewer) return unexpected();

  uint64_t position = 0;
  for (size_t index = 0; index < used.size() && position < limit; ++index) {
    if (values[index] == marker) continue;
    TRY(addEntry(*this, slots, used[index], values[index], position++));
  }
  if (limit >= slots.count && slots.capacity != 0) explainTable(slots, holdings);
  return {};
}

}  // namespace objc_isa::foundation
