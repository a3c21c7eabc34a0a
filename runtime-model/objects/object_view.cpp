#include "runtime-model/objects/object_view.h"

#include <unordered_set>

#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/dense_map.h"
#include "runtime-model/objc/tables/side_tables.h"
#include "runtime-model/objects/observers.h"
#include "runtime-model/objects/readers/swift_reader.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {
namespace {

constexpr size_t kShownCharacters = 200;

Address objectAddress(const Abi& abi, uint64_t word) {
  return isTagged(abi.tags, word) ? Address(word) : abi.strip(word);
}

class Viewer {
public:
  Viewer(const Runtime& runtime, ObjectView& view, Pointees pointees)
      : runtime_(runtime), view_(view), object_(view.identity), describes_(pointees == Pointees::Described) {}

  void readInstance() {
    const ObjectReader& reader = readerFor(*object_.cls);
    const std::string_view name = object_.cls->ref().name;
    addContents(reader);
    if (isKvoSubclass(name)) addObservers();
    if (const auto former = classBeforeZombie(name))
      view_.notes.push_back(fmt::format("this is a zombie: an instance of {} that was deallocated", *former));
    view_.count = reader.retainCount(object_.word, *object_.isa);
    note(view_.count.notes);
    addWeakReferrers();
    addFields(reader.fields(object_.address));
    addAssociations();
  }

  void readContext() {
    view_.count = swiftRetainCount(runtime_, object_.address);
    addFields(fieldsOfContext(runtime_, object_.address, object_.classAddress));
  }

  void readDeinited() { addFields(readerFor(*object_.cls).fields(object_.address)); }

private:
  void note(const std::vector<std::string>& notes) {
    view_.notes.insert(view_.notes.end(), notes.begin(), notes.end());
  }

  HeldObject hold(std::string name, uint64_t word, Ownership ownership) {
    view_.held.push_back(word);
    return {std::move(name), objectAddress(runtime_.abi(), word), ownership,
            describes_ ? summarize(runtime_, word) : ""};
  }

  void addContents(const ObjectReader& reader) {
    view_.hasContents = reader.hasContents();
    Holdings holdings;
    const auto summary = reader.summary(object_.address);
    Result<void> read = summary ? Result<void>() : summary.failure();
    if (read && view_.hasContents) read = reader.addHoldings(object_.address, kShownElements, holdings);
    view_.summary = summary.valueOr({});
    if (view_.summary.code) view_.code = runtime_.symbols().startingAt(view_.summary.code);
    if (!read) {
      view_.summary.count.reset();
      view_.notes.push_back("its contents are unknown: " + runtime_.process().explain(read.failure()));
      return;
    }
    if (!view_.hasContents) return;
    view_.contents.emplace();
    for (const Reference& each : holdings.references)
      view_.contents->push_back(hold(reader.nameOf(object_.address, each), each.word, each.ownership));
  }

  void addFields(Fields fields) {
    note(fields.notes);
    view_.fields = std::move(fields.rows);
    std::vector<TypedValue*> values;
    for (Field& field : view_.fields) {
      if (!field.value) continue;
      // A root class declares its isa as an ivar, but it is no plain pointer.
      if (field.offset == 0 && field.value->kind == TypedValue::Kind::Class)
        field.value->bits = object_.classAddress.value();
      values.push_back(&*field.value);
    }
    for (size_t index = 0; index < values.size(); ++index) {
      TypedValue& value = *values[index];
      if (value.bits != 0) describePointer(value);
      for (TypedValue& part : value.parts) values.push_back(&part);
    }
  }

  void describePointer(TypedValue& value) {
    Address address = runtime_.abi().strip(value.bits);
    switch (value.kind) {
    case TypedValue::Kind::Object:
      value.description = hold("", value.bits, Ownership::Unknown).description;
      address = objectAddress(runtime_.abi(), value.bits);
      break;
    case TypedValue::Kind::Class:
      if (const ClassRef cls = refTo(runtime_, address); !cls.name.empty()) value.description = cls.label();
      break;
    case TypedValue::Kind::Selector:
    case TypedValue::Kind::CString:
      if (describes_)
        value.description = runtime_.process().string(address, "").valueOr("").substr(0, kShownCharacters);
      break;
    case TypedValue::Kind::Pointer: value.description = runtime_.symbols().startingAt(address).label(); break;
    default: return;
    }
    value.bits = address.value();
  }

  void addWeakReferrers() {
    const auto slots = view_.count.weaklyReferenced == false || view_.count.isUnknownToObjc
                           ? std::vector<Address>()
                           : runtime_.memo<SideTables>().weakReferrersOf(object_.address);
    if (!slots) return noteTableFault("weak referrers", slots.failure());
    view_.weakReferrers.emplace();
    for (const Address slot : *slots)
      view_.weakReferrers->push_back(
          {slot, describes_ && view_.weakReferrers->size() < kShownElements ? nameWeakVariable(runtime_, slot) : ""});
  }

  void addObservers() {
    view_.standsFor = refTo(runtime_, object_.cls->superclass());
    const auto observances = observancesOf(runtime_, object_.word);
    if (!observances) return noteTableFault("key-value observers", observances.failure());
    view_.observers.emplace();
    for (const auto& [observer, keyPath] : *observances) {
      const Identity path = identify(runtime_, keyPath);
      const auto text =
          path.kind == ObjectKind::Instance ? readerFor(*path.cls).summary(path.address).valueOr({}).value : path.value;
      view_.observers->push_back(
          hold(text ? text->description : "an unknown key path", observer, Ownership::Unretained));
    }
  }

  void addAssociations() {
    const auto found = object_.isa->hasAssociated == false || view_.count.isUnknownToObjc
                           ? std::vector<Association>()
                           : associationsOf(runtime_, object_.address);
    if (!found) return noteTableFault("associations", found.failure());
    view_.associations.emplace();
    for (const Association& each : *found) {
      const Ownership ownership = each.isStrong() ? Ownership::Strong : Ownership::Unretained;
      view_.associations->push_back({each, hold(nameAssociationKey(runtime_, each.key), each.value, ownership)});
    }
  }

  void noteTableFault(std::string_view what, const Fault& fault) {
    view_.notes.push_back(fmt::format("{} are unavailable: {}", what, explainTableFault(runtime_, fault)));
  }

  const Runtime& runtime_;
  ObjectView& view_;
  const Identity& object_;
  bool describes_;
};

}  // namespace

ObjectView viewObject(const Runtime& runtime, uint64_t word, Pointees pointees) {
  ObjectView view;
  const Identity& object = view.identity = identify(runtime, word);
  view.zone = zonesOf(runtime).nameOf(object.allocation);
  if (const auto& fault = object.allocation.fault) view.whyBlockIsUnknown = runtime.process().explain(*fault);
  if (object.isa) view.count = RetainCount::of(*object.isa);
  if (object.cls) view.image = runtime.classes().imageOf(object.kind == ObjectKind::Class ? *object.self : *object.cls);
  if (object.kind == ObjectKind::Instance) Viewer(runtime, view, pointees).readInstance();
  if (object.kind == ObjectKind::Context) Viewer(runtime, view, pointees).readContext();
  if (object.isDeinited && object.cls) Viewer(runtime, view, pointees).readDeinited();
  return view;
}

std::optional<std::string_view> classBeforeZombie(std::string_view className) {
  constexpr std::string_view kPrefix = "_NSZombie_";
  return className.starts_with(kPrefix) ? std::optional(className.substr(kPrefix.size())) : std::nullopt;
}

bool isKvoSubclass(std::string_view className) {
  return className.starts_with("NSKVONotifying_") || className.starts_with("..NSKVONotifying_");
}

std::vector<ObjectView> viewObjects(const Runtime& runtime, uint64_t word, uint64_t depth, size_t limit) {
  std::vector<ObjectView> views;
  views.push_back(viewObject(runtime, word));
  std::unordered_set<uint64_t> seen{0, word};
  for (size_t index = 0; depth != 0 && index < views.size(); --depth) {
    for (const size_t levelEnd = views.size(); index < levelEnd; ++index) {
      for (const uint64_t held : std::vector(views[index].held)) {
        if (isTagged(runtime.abi().tags, held) || !seen.insert(held).second) continue;
        if (views.size() == limit) {
          views.front().notes.push_back(fmt::format("only the nearest {} objects are shown", limit));
          return views;
        }
        runtime.process().progress("Following references", views.size(), limit);
        views.push_back(viewObject(runtime, held));
      }
    }
  }
  return views;
}

std::string labelOf(const Identity& object) {
  return object.kind == ObjectKind::Instance ? readerFor(*object.cls).label(object.address) : describe(object);
}

std::string summarize(const Runtime& runtime, uint64_t word) {
  const Identity object = identify(runtime, word, Purpose::Label);
  if (object.kind == ObjectKind::Nil) return "";
  if (object.value) return fmt::format("{} {}", object.cls->ref().label(), object.value->description);
  std::string label = labelOf(object);
  if (object.kind != ObjectKind::Instance) return label;
  const Summary summary = readerFor(*object.cls).summary(object.address).valueOr({});
  if (summary.value) return fmt::format("{} {}", label, summary.value->description);
  if (summary.count) return fmt::format("{} of {}", label, *summary.count);
  return object.isa->deallocating == true ? label + ", deallocating or freed" : label;
}

}  // namespace objc_isa
