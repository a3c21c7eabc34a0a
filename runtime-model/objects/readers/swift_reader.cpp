// The instances of Swift's classes, the buffers of its collections, and its thrown errors.
#include "runtime-model/objects/readers/swift_reader.h"

#include <algorithm>

#include "runtime-model/objc/lineage.h"
#include "runtime-model/objc/swift_classes.h"
#include "runtime-model/objects/readers/reader_table.h"
#include "runtime-model/objects/readers/swift_holdings.h"
#include "runtime-model/swift/counts.h"
#include "runtime-model/swift/values.h"

namespace objc_isa {
namespace {

constexpr uint64_t kShownItems = 100;

std::optional<Ownership> ownershipOf(const swift::Layout& layout) {
  switch (layout.form) {
  case swift::Layout::Form::Weak: return Ownership::Weak;
  case swift::Layout::Form::Unowned: return Ownership::Unowned;
  case swift::Layout::Form::Unmanaged: return Ownership::Unretained;
  default: return layout.isOwning ? std::optional(Ownership::Strong) : std::nullopt;
  }
}

Field swiftField(std::string_view name, const swift::Node* type, uint32_t offset, TypedValue value) {
  Field field;
  field.name = name;
  field.offset = offset;
  field.value = std::move(value);
  if (type == nullptr) return field;
  const swift::Node& stored = swift::withoutOwnership(*type);
  field.swiftType = spell(stored, swift::Spelling::Qualified);
  field.declaredType = spell(stored, swift::Spelling::Source);
  return field;
}

Field fieldAt(const Runtime& runtime, std::string_view name, const swift::Layout& layout, Address object,
              uint32_t offset) {
  Field field = swiftField(name, layout.type, offset, swift::readValue(runtime, layout, object + offset));
  field.ownership = ownershipOf(layout);
  return field;
}

// The name of the reference, from a second walk of the value that gave it.
std::string pathTo(const Reference& reference, swift::Layouts& layouts, const swift::Layout& layout, Address address,
                   std::string_view name) {
  Holdings holdings;
  std::vector<std::string> names;
  SwiftHoldings(layouts, holdings, &names).add(layout, address, reference, name);
  const auto found = std::ranges::find(holdings.references, reference.slot, &Reference::slot);
  return found == holdings.references.end() ? std::string(name) : names[found - holdings.references.begin()];
}

class SwiftReader : public ObjectReader {
public:
  explicit SwiftReader(const Class& cls) : ObjectReader(cls), layouts_(cls.runtime().memo<swift::Layouts>()) {}

  Fields fields(Address object) const override {
    Fields fields = stored().inheritsIvars ? ObjectReader::fields(object) : Fields();
    for (const auto& [ivar, owner, layout] : stored().properties) {
      const swift::Node* type = ivar.swiftType.valueOr(nullptr);
      fields.rows.push_back(
          layout ? fieldAt(runtime(), ivar.name, **layout, object, ivar.offset)
                 : swiftField(ivar.name, type, ivar.offset,
                              swift::unknownValue(runtime(), {object + ivar.offset, ivar.size}, layout.failure())));
      fields.rows.back().owner = owner;
    }
    if (!stored().whole)
      fields.notes.push_back("some properties may be missing: " +
                             runtime().process().explain(stored().whole.failure()));
    return fields;
  }

  Result<void> addHoldings(Address object, uint64_t limit, Holdings& holdings) const override {
    const Stored& own = stored();
    const Result<void> inherited =
        own.inheritsIvars ? ObjectReader::addHoldings(object, limit, holdings) : Result<void>();
    SwiftHoldings found(layouts_, holdings);
    for (const auto& [offset, layout] : own.holding)
      found.add(*layout, object + offset, {.slot = {}, .position = offset});
    TRY(inherited);
    TRY(own.whole);
    TRY(own.laidOut);
    return found.result();
  }

  std::string nameOf(Address object, const Reference& reference) const override {
    for (const auto& [ivar, owner, layout] : stored().properties) {
      if (layout && ivar.offset == reference.position && (*layout)->size != 0)
        return pathTo(reference, layouts_, **layout, object + ivar.offset, swift::propertyName(ivar.name));
    }
    return ObjectReader::nameOf(object, reference);
  }

  RetainCount retainCount(uint64_t pointer, const Isa& isa) const override {
    if (!swift::hasCountWord(cls())) return ObjectReader::retainCount(pointer, isa);
    return swiftRetainCount(runtime(), runtime().abi().strip(pointer));
  }

protected:
  swift::Layouts& layouts() const { return layouts_; }

private:
  struct Property {
    Ivar ivar;
    ClassRef owner;
    Result<const swift::Layout*> layout;
  };

  struct Stored {
    std::vector<Property> properties;
    std::vector<std::pair<uint32_t, const swift::Layout*>> holding;
    bool inheritsIvars = false;
    Result<void> whole;
    Result<void> laidOut;  // Every field that is large enough for a pointer.
  };

  // A field must be the size of its ivar, where that has one, and must end before the next.
  Result<const swift::Layout*> checkedLayout(const Ivar& ivar, uint32_t room) const {
    if (!ivar.isPlaced) return Fault::unsupported(Address(), "its class", "has not been built yet");
    const swift::Layout* layout = TRY(layouts_.of(ivar.swiftType));
    if (layout->size <= room && (ivar.size == 0 || ivar.size == layout->size)) return layout;
    return Fault::unsupported(Address(), "its type", "does not come to the size of its ivar");
  }

  void add(const Class& owner, Stored& stored) const {
    std::vector<Ivar> ivars;
    if (const auto added = runtime().swiftClasses().addIvars(owner, ivars); !added) stored.whole = added;
    // Swift's own record of the size is stale once libobjc has slid the ivars.
    const uint32_t instanceSize =
        std::max(runtime().process().read<uint32_t>(owner.address() + 48, "").valueOr(0), owner.ro().instanceSize);
    for (size_t next = 0; Ivar & ivar : ivars) {
      while (next < ivars.size() && ivars[next].offset <= ivar.offset) ++next;
      const uint32_t end = next < ivars.size() ? ivars[next].offset : instanceSize;
      const uint32_t room = ivar.offset == 0 || end < ivar.offset ? 0 : end - ivar.offset;
      const Result<const swift::Layout*> layout = checkedLayout(ivar, room);
      if (ivar.size == 0 || ivar.size > room) ivar.size = room;
      if (layout && !(*layout)->isPlain) stored.holding.emplace_back(ivar.offset, *layout);
      if (!layout && ivar.size >= 8) stored.laidOut = layout.failure();
      stored.properties.push_back({ivar, owner.ref(), layout});
    }
  }

  // Swift's root class has only the header, and reading it would cost a device five round trips.
  const Stored& stored() const {
    if (stored_) return *stored_;
    Stored& stored = stored_.emplace(Stored{});
    std::vector<Class> owners;
    bool endsInSwift = false;
    Result<Class> each = cls();
    for (size_t depth = 0; each && each->isSwift() && depth < kDeepestInheritance;
         ++depth, each = Class::read(runtime(), each->superclass())) {
      const swift::Node* type = runtime().swiftClasses().typeOf(*each).valueOr(nullptr);
      stored.inheritsIvars |= type == nullptr;
      if (type == nullptr) continue;
      owners.push_back(*each);
      if (type->isStandard("ManagedBuffer"))
        stored.whole =
            Fault::unsupported(Address(), "a ManagedBuffer", "does not say which of its elements are in use");
      const auto superclass = swift::relativeAt(runtime().process(), Address(type->number) + 20);
      endsInSwift = superclass && !*superclass;
      if (endsInSwift) break;
    }
    stored.inheritsIvars |= !endsInSwift;
    for (; !owners.empty(); owners.pop_back()) add(owners.back(), stored);
    return stored;
  }

  swift::Layouts& layouts_;
  mutable std::optional<Stored> stored_;
};

class BufferReader final : public SwiftReader {
public:
  BufferReader(const Class& cls, const swift::Node& type) : SwiftReader(cls), type_(type) {}

  bool hasContents() const override { return true; }

  Result<Summary> summary(Address buffer) const override {
    Summary summary;
    summary.count = TRY(swift::Items::countIn(runtime(), buffer));
    return summary;
  }

  Fields fields(Address buffer) const override {
    Fields fields;
    fields.rows.push_back(
        swiftField("items", &type_, swift::kHeaderSize, swift::readItems(runtime(), type_, buffer, kShownItems)));
    return fields;
  }

  Result<void> addHoldings(Address buffer, uint64_t limit, Holdings& holdings) const override {
    const swift::Items items = TRY(swift::Items::read(layouts(), buffer, type_));
    if (items.end > buffer) holdings.explained.push_back({buffer, items.end - buffer});
    if (items.count == 0 || (items.key->isPlain && (items.value == nullptr || items.value->isPlain))) return {};
    TRY(runtime().process().bytes(items.keyAt(items.slots - 1), items.key->size, "the collection's last item"));
    SwiftHoldings found(layouts(), holdings);
    const auto kind = items.value != nullptr ? Reference::Kind::Key : Reference::Kind::Element;
    for (uint64_t slot = 0, done = 0; slot < items.slots && done < std::min(limit, items.count);
         ++slot, ++holdings.slotsRead) {
      if (!items.isUsed(slot)) continue;
      ++done;
      found.add(*items.key, items.keyAt(slot), {.kind = kind, .slot = {}, .position = slot});
      if (items.value != nullptr)
        found.add(*items.value, items.valueAt(slot), {.kind = Reference::Kind::Value, .slot = {}, .position = slot});
    }
    return found.result();
  }

  std::string nameOf(Address buffer, const Reference& reference) const override {
    const auto items = swift::Items::read(layouts(), buffer, type_);
    const uint64_t slot = reference.position;
    if (!items || slot >= items->slots || reference.kind == Reference::Kind::Word) return fmt::format("+{}", slot);
    if (reference.kind != Reference::Kind::Value) {
      const char* role = items->value != nullptr ? "key" : "member";
      return pathTo(reference, layouts(), *items->key, items->keyAt(slot),
                    items->occupied.empty() ? fmt::format("[{}]", slot) : role);
    }
    const TypedValue key = swift::readValue(runtime(), *items->key, items->keyAt(slot));
    std::string name = "value";
    if (key.kind == TypedValue::Kind::Text) name = fmt::format("[\"{}\"]", key.description);
    if (key.kind == TypedValue::Kind::Signed) name = fmt::format("[{}]", key.asSigned());
    return pathTo(reference, layouts(), *items->value, items->valueAt(slot), name);
  }

private:
  const swift::Node& type_;
};

class ErrorReader final : public ObjectReader {
public:
  using ObjectReader::ObjectReader;

  bool hasContents() const override { return true; }

  Fields fields(Address error) const override {
    Fields fields = ObjectReader::fields(error);
    const auto held = valueIn(error);
    fields.rows.push_back(
        held ? fieldAt(runtime(), "value", *held->layout, error, static_cast<uint32_t>(held->address - error))
             : swiftField("value", nullptr, 72, swift::unknownValue(runtime(), {}, held.failure())));
    return fields;
  }

  Result<void> addHoldings(Address error, uint64_t limit, Holdings& holdings) const override {
    const Result<void> inherited = ObjectReader::addHoldings(error, limit, holdings);
    const swift::PlacedValue held = TRY(valueIn(error));
    holdings.explained.push_back({error, held.address + held.layout->size - error});
    SwiftHoldings found(runtime().memo<swift::Layouts>(), holdings);
    found.add(*held.layout, held.address, {.slot = {}, .position = held.address - error});
    return inherited ? found.result() : inherited;
  }

  std::string nameOf(Address error, const Reference& reference) const override {
    const auto held = valueIn(error);
    if (!held || reference.position != held->address - error) return ObjectReader::nameOf(error, reference);
    return pathTo(reference, runtime().memo<swift::Layouts>(), *held->layout, held->address, "value");
  }

private:
  Result<swift::PlacedValue> valueIn(Address error) const {
    return swift::valueInError(runtime().memo<swift::Layouts>(), error);
  }
};

}  // namespace

std::unique_ptr<ObjectReader> swiftReaderFor(const Class& cls) {
  if (cls.runtime().abi().wordSize != 8) return nullptr;
  if (!cls.isSwift()) return cls.ref().name == swift::kErrorClass ? std::make_unique<ErrorReader>(cls) : nullptr;
  const swift::Node* type = cls.runtime().swiftClasses().typeOf(cls).valueOr(nullptr);
  if (type != nullptr && swift::Items::kindOf(*type)) return std::make_unique<BufferReader>(cls, *type);
  return std::make_unique<SwiftReader>(cls);
}

Fields fieldsOfContext(const Runtime& runtime, Address context, Address metadata) {
  const auto captures = runtime.memo<swift::Contexts>().capturesOf(context, metadata);
  if (!captures) return {{}, {"what it holds is unknown: " + runtime.process().explain(captures.failure())}};
  Fields fields;
  for (const swift::Member& member : std::vector((*captures)->members))
    fields.rows.push_back(fieldAt(runtime, "", *member.layout, context, member.offset));
  return fields;
}

RetainCount swiftRetainCount(const Runtime& runtime, Address object) {
  RetainCount count;
  const auto counts = swift::countsOf(runtime, object);
  if (!counts) count.notes.push_back("its counts are unknown: " + runtime.process().explain(counts.failure()));
  if (counts && counts->isImmortal) count.notes.emplace_back("it is immortal, and is not counted");
  if (!counts || counts->isImmortal) return count;
  count.count = counts->strong;
  count.isExact = true;
  count.deallocating = counts->isDeinited;
  count.unowned = counts->unowned;
  count.weak = counts->weak;
  count.isUnknownToObjc = counts->isUnknownToObjc;
  return count;
}

}  // namespace objc_isa
