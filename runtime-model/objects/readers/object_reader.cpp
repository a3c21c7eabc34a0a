#include "runtime-model/objects/readers/object_reader.h"

#include <algorithm>
#include <unordered_map>

#include "decoder/objc/bit_field_ivars.h"
#include "decoder/objc/declaration.h"
#include "runtime-model/objects/readers/reader_table.h"

namespace objc_isa {
namespace {

std::optional<uint64_t> bitWidthOf(const Ivar& ivar) {
  const auto type = ivar.type.starts_with('b') ? parseType(ivar.type) : std::nullopt;
  return type && type->count <= 64 ? std::optional(type->count) : std::nullopt;
}

// Gives a value to each bit-field of the run that starts at `first`.
void readBitFields(const Process& process, Address object, std::span<const PlacedIvar> ivars, size_t first,
                   Fields& fields) {
  std::vector<BitFieldIvar> run;
  for (size_t index = first; index < ivars.size() && bitWidthOf(ivars[index].ivar); ++index) {
    const Ivar& ivar = ivars[index].ivar;
    run.push_back({ivar.offset - ivars[first].ivar.offset, ivar.size, *bitWidthOf(ivar)});
  }
  const auto bytes = process.bytes(object + ivars[first].ivar.offset, extentOfBitFields(run), "");
  if (!bytes) return;
  std::vector<TypedValue> values = decodeBitFields(run, *bytes);
  if (std::ranges::find(values, TypedValue::Kind::Opaque, &TypedValue::kind) != values.end()) {
    fields.notes.emplace_back(
        "some bit-fields are unknown: they follow an unnamed one, which the runtime does not list");
  } else if (std::ranges::any_of(values, &TypedValue::bits)) {
    fields.notes.emplace_back("bit-fields are taken to have no unnamed one between them, which would move them");
  }
  for (size_t index = 0; index < run.size(); ++index) fields.rows[first + index].value = std::move(values[index]);
}

struct ReadersByClass {
  explicit ReadersByClass(const Runtime& /*runtime*/) {}

  std::unordered_map<Address, std::unique_ptr<ObjectReader>> readers;
};

}  // namespace

Fields ObjectReader::fields(Address object) const {
  const Process& process = runtime().process();
  const std::vector<PlacedIvar>& ivars = shape().ivars;
  Fields fields;
  if (shape().fault) fields.notes.push_back("some ivars may be missing: " + process.explain(*shape().fault));
  for (const auto& [ivar, owner] : ivars) {
    const ObjectSlot* slot = ivar.type.starts_with('@') ? shape().slotAt(ivar.offset) : nullptr;
    fields.rows.push_back({ivar.name, owner, ivar.type, declareVariable(ivar.type, "").value_or(""), ivar.offset,
                           std::nullopt, slot != nullptr ? std::optional(slot->ownership) : std::nullopt, ""});
  }
  for (size_t index = 0; index < ivars.size(); ++index) {
    const Ivar& ivar = ivars[index].ivar;
    if (bitWidthOf(ivar)) {
      if (index == 0 || !bitWidthOf(ivars[index - 1].ivar)) readBitFields(process, object, ivars, index, fields);
    } else if (const auto bytes = process.bytes(object + ivar.offset, ivar.size, "")) {
      fields.rows[index].value = decodeValue(parseType(ivar.type).value_or(Type()), *bytes, runtime().abi().wordSize);
    }
    if (!fields.rows[index].value) fields.notes.emplace_back("some of the object's bytes cannot be read");
  }
  return fields;
}

Result<void> ObjectReader::addHoldings(Address object, uint64_t /*limit*/, Holdings& holdings) const {
  const Shape& layout = shape();
  const unsigned wordSize = runtime().abi().wordSize;
  const Bytes lent = layout.slots.empty() ? Bytes() : runtime().process().readSome(object);
  for (const ObjectSlot& slot : layout.slots) {
    const Address address = object + slot.offset;
    const uint64_t word = uint64_t{slot.offset} + wordSize <= lent.size() ? loadWord(lent, slot.offset, wordSize)
                                                                          : TRY(runtime().word(address, "the object"));
    if (word == 0) continue;
    // Built where it will lie: a copy would wait for each of its fields to be stored.
    holdings.references.emplace_back() = {Reference::Kind::Ivar, slot.ownership, address, word, slot.offset};
  }
  for (const auto [offset, size] : layout.untyped) holdings.opaque.push_back({object + offset, size});
  return layout.fault ? *layout.fault : Result<void>();
}

std::string ObjectReader::nameOf(Address /*object*/, const Reference& reference) const {
  if (reference.name != nullptr) return reference.name;
  switch (reference.kind) {
  case Reference::Kind::Element: return fmt::format("[{}]", reference.position);
  case Reference::Kind::Key: return fmt::format("key {}", reference.position);
  case Reference::Kind::Value: return fmt::format("value {}", reference.position);
  case Reference::Kind::Capture: return fmt::format("capture at +{}", reference.position);
  case Reference::Kind::BlockVariable: return fmt::format("__block variable at +{}", reference.position);
  case Reference::Kind::Association:
  case Reference::Kind::Word:
  case Reference::Kind::Ivar: break;
  }
  return shape().nameAt(reference.position);
}

RetainCount ObjectReader::retainCount(uint64_t pointer, const Isa& isa) const {
  RetainCount count = readRetainCount(runtime(), pointer, isa);
  if (isForeign(cls_)) {
    count.count.reset();
    count.isExact = false;
    count.deallocating.reset();
    count.notes.emplace_back("its class keeps its own retain count, which is not read");
  } else if (!hasDefaultRetainRelease(cls_)) {
    // The runtime looks for them when it initializes the class.
    count.isOverridden = cls_.isInitialized().valueOr(false) ? std::optional(true) : std::nullopt;
  }
  return count;
}

const ObjectReader& readerFor(const Class& cls) {
  // A class as it was compiled must not stand in for the realized one.
  const Address key = cls.address() + (cls.isRealized() ? 0 : 1);
  std::unique_ptr<ObjectReader>& reader = cls.runtime().memo<ReadersByClass>().readers[key];
  for (const auto make : kReaderTable) {
    if (!reader) reader = make(cls);
  }
  if (!reader) reader = std::make_unique<ObjectReader>(cls);
  return *reader;
}

bool isPlainClass(const Class& cls) {
  return std::ranges::none_of(kReaderTable, [&](const auto make) { return make(cls) != nullptr; });
}

}  // namespace objc_isa
