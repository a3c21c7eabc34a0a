#include "runtime-model/objects/object_view.h"

#include <unordered_set>

#include "runtime-model/objc/dense_map.h"
#include "runtime-model/objc/tables/retain_count.h"

namespace objc_isa {
namespace {

void noteTableFault(ObjectView& view, const Runtime& runtime, std::string_view what, const Fault& fault) {
  view.notes.push_back(fmt::format("{} unavailable: {}", what, explainTableFault(runtime, fault)));
}

void addCount(const Runtime& runtime, const SideTables& tables, ObjectView& view) {
  Identity& object = view.identity;
  Isa& isa = *object.isa;
  if (const auto completed = completeFromSideTable(tables, object.address, isa); !completed)
    noteTableFault(view, runtime, "the whole retain count is", completed.failure());
  if (isForeign(*object.cls)) {
    isa.inlineCount = view.contents ? view.contents->retainCount : std::nullopt;
    isa.countIsExact = isa.inlineCount.has_value();
    isa.deallocating.reset();
    if (!isa.inlineCount) view.notes.emplace_back("its class keeps its own retain count, which is not read");
  } else if (!hasDefaultRetainRelease(*object.cls) && object.cls->isInitialized().valueOr(false)) {
    view.notes.emplace_back("its class has its own retain or release; the count shown is the runtime's");
  }
}

void addTables(const Runtime& runtime, const SideTables& tables, ObjectView& view) {
  const Identity& object = view.identity;
  const auto keep = [&](auto& list, auto found, std::string_view what) {
    if (found) list = std::move(*found);
    if (!found) noteTableFault(view, runtime, what, found.failure());
  };
  if (object.isa->weaklyReferenced == false) view.weakReferrers.emplace();
  if (!view.weakReferrers) keep(view.weakReferrers, tables.weakReferrersOf(object.address), "weak referrers are");
  if (object.isa->hasAssociated == false) view.associations.emplace();
  if (!view.associations) keep(view.associations, associationsOf(runtime, object.address), "associations are");
}

// An ivar records only the byte in which a bit-field starts, so each is taken to follow the one before.
std::optional<TypedValue> valueOf(const Runtime& runtime, Address object, const Ivar& ivar, uint64_t& nextBit) {
  const auto type = parseType(ivar.type);
  const bool isBits = type && type->kind == Type::Kind::BitField && type->count <= 64;
  const uint64_t firstBit = nextBit / 8 == ivar.offset ? nextBit % 8 : 0;
  nextBit = isBits ? (uint64_t{8} * ivar.offset) + firstBit + type->count : 0;
  const auto bytes =
      runtime.process().bytes(object + ivar.offset, isBits ? alignUp(firstBit + type->count, 8) / 8 : ivar.size, "");
  if (!bytes) return std::nullopt;
  if (isBits) return decodeBitField(*bytes, firstBit, type->count);
  const Type unknown;
  return decodeValue(type ? *type : unknown, *bytes, runtime.abi().wordSize);
}

void addIvarValues(const Runtime& runtime, ObjectView& view) {
  const Shape shape = Shape::of(*view.identity.cls);
  if (shape.fault) view.notes.push_back("some ivars may be missing: " + runtime.process().explain(*shape.fault));
  view.ivars.emplace();
  uint64_t nextBit = 0;
  for (const PlacedIvar& placed : shape.ivars) {
    IvarValue& ivar = view.ivars->emplace_back();
    ivar.placed = placed;
    ivar.value = valueOf(runtime, view.identity.address, placed.ivar, nextBit);
    if (!ivar.value) view.notes.emplace_back("some of the object's bytes cannot be read");
    // A root class declares its isa as an ivar, but it is no plain pointer.
    if (ivar.value && placed.ivar.offset == 0 && ivar.value->kind == TypedValue::Kind::Class)
      ivar.value->bits = view.identity.classAddress.value();
    const ObjectSlot* slot = shape.slotAt(placed.ivar.offset);
    if (slot != nullptr && placed.ivar.type.starts_with('@')) ivar.ownership = slot->ownership;
  }
}

ObjectView viewObject(const Runtime& runtime, const SideTables& tables, uint64_t word) {
  ObjectView view;
  const Identity& object = view.identity = identify(runtime, word);
  if (object.kind != ObjectKind::Instance) return view;
  const std::string_view name = object.cls->ref().name;
  view.contents = readContents(runtime, object.address, name, kShownElements);
  if (view.contents && view.contents->fault)
    view.notes.push_back("its contents are unknown: " + runtime.process().explain(*view.contents->fault));
  if (isKvoSubclass(name)) view.standsFor = refTo(runtime, object.cls->superclass());
  if (name.starts_with("_NSZombie_"))
    view.notes.push_back(fmt::format("this is a zombie: an instance of {} that was deallocated", name.substr(10)));
  addCount(runtime, tables, view);
  addTables(runtime, tables, view);
  addIvarValues(runtime, view);
  return view;
}

std::vector<uint64_t> objectsHeldBy(const ObjectView& view) {
  std::vector<uint64_t> words;
  std::vector<const TypedValue*> values;
  for (const IvarValue& ivar : view.ivars ? std::span(*view.ivars) : std::span<const IvarValue>()) {
    if (ivar.value) values.push_back(&*ivar.value);
  }
  for (size_t index = 0; index < values.size(); ++index) {
    const TypedValue& value = *values[index];
    if (value.kind == TypedValue::Kind::Object) words.push_back(value.bits);
    for (const TypedValue& part : value.parts) values.push_back(&part);
  }
  for (const Reference& reference : view.contents.value_or(ObjectContents()).references)
    words.push_back(reference.word);
  for (const Association& each : view.associations.value_or(std::vector<Association>())) words.push_back(each.value);
  return words;
}

}  // namespace

bool isKvoSubclass(std::string_view className) {
  return className.starts_with("NSKVONotifying_") || className.starts_with("..NSKVONotifying_");
}

std::vector<ObjectView> viewObjects(const Runtime& runtime, uint64_t word, uint64_t depth, size_t limit) {
  const SideTables tables(runtime);
  std::vector<ObjectView> views;
  views.push_back(viewObject(runtime, tables, word));
  std::unordered_set<uint64_t> seen{0, word};
  for (size_t index = 0; depth != 0 && index < views.size(); --depth) {
    for (const size_t levelEnd = views.size(); index < levelEnd; ++index) {
      for (const uint64_t held : objectsHeldBy(views[index])) {
        if (isTagged(runtime.abi().tags, held) || !seen.insert(held).second) continue;
        if (views.size() == limit) {
          views.front().notes.push_back(fmt::format("only the nearest {} objects are shown", limit));
          return views;
        }
        runtime.process().progress("Following references", views.size(), limit);
        views.push_back(viewObject(runtime, tables, held));
      }
    }
  }
  return views;
}

std::string summarize(const Runtime& runtime, uint64_t word) {
  const Identity object = identify(runtime, word);
  if (object.kind == ObjectKind::Nil) return "";
  if (object.value) return fmt::format("{} {}", object.cls->ref().label(), object.value->description);
  if (object.kind != ObjectKind::Instance) return describe(object);
  const std::string label = object.cls->ref().label();
  const auto contents = readContents(runtime, object.address, object.cls->ref().name, 0);
  if (contents && contents->value) return fmt::format("{} {}", label, contents->value->description);
  if (contents && contents->count) return fmt::format("{} of {}", label, *contents->count);
  return object.isa->deallocating == true ? label + ", deallocating or freed" : label;
}

}  // namespace objc_isa
