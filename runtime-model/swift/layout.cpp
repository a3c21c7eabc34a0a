#include "runtime-model/swift/layout.h"

#include <algorithm>
#include <array>

#include "runtime-model/objc/swift_classes.h"

namespace objc_isa::swift {
namespace {

using Form = Layout::Form;
using Kind = Node::Kind;

constexpr unsigned kDeepestValue = 48;
constexpr uint64_t kLargestValue = 1U << 20;
constexpr uint64_t kMostBytesKept = 1U << 27;
// The first four gigabytes are never mapped, which is more than an enum can count.
constexpr uint32_t kPointerInhabitants = INT32_MAX;

Fault unknownLayout(const Node& type, const char* problem) {
  return Fault::unsupported(Address(type.isNominal() ? type.number : 0), "its type", problem);
}

Layout scalar(Form form, uint32_t size, uint32_t inhabitants = 0) {
  Layout layout;
  layout.form = form;
  layout.size = size;
  layout.alignment = std::clamp<uint32_t>(std::bit_floor(size), 1, 16);
  layout.isPlain = size < 8 || (form != Form::Opaque && form != Form::Pointer);
  layout.inhabitants.count = inhabitants;
  return layout;
}

Layout boolean() {
  Layout layout = scalar(Form::Bool, 1, 254);
  layout.spareMask = {0xfe};
  return layout;
}

struct KnownScalar {
  std::string_view name;
  Form form;
  uint32_t size;
};

// clang-format off
constexpr auto kScalars = std::to_array<KnownScalar>({
    {"Int", Form::Signed, 8}, {"Int64", Form::Signed, 8}, {"Int32", Form::Signed, 4}, {"Int16", Form::Signed, 2},
    {"Int8", Form::Signed, 1}, {"UInt", Form::Unsigned, 8}, {"UInt64", Form::Unsigned, 8},
    {"UInt32", Form::Unsigned, 4}, {"UInt16", Form::Unsigned, 2}, {"UInt8", Form::Unsigned, 1},
    {"Double", Form::Real, 8}, {"Float", Form::Real, 4}, {"ObjectIdentifier", Form::Code, 8},
    {"UnsafePointer", Form::Pointer, 8}, {"UnsafeMutablePointer", Form::Pointer, 8},
    {"UnsafeRawPointer", Form::Pointer, 8}, {"UnsafeMutableRawPointer", Form::Pointer, 8},
    {"OpaquePointer", Form::Pointer, 8},
});
// clang-format on

bool isOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

// Any other may be a tagged pointer, which has no bit to spare.
bool isSwiftClass(const Node& type) { return type.kind == Kind::Class && !type.isIn("__C"); }

}  // namespace

Layouts::Layouts(const Runtime& runtime)
    : runtime_(runtime),
      types_(runtime.swiftClasses().types()),
      records_(types_),
      reservedBits_(runtime.abi().tags.basic.mask & 1),
      pointerSpareBits_(runtime.abi().variant.isArm64() ? 0xf000'0000'0000'0007 : 0xff00'0000'0000'0007) {}

// NOLINTBEGIN(misc-no-recursion): bounded by kDeepestValue.
Result<const Layout*> Layouts::of(const Type& type) {
  if (TRY(type) == nullptr) return Fault::unsupported(Address(), "its type", "is not recorded");
  const Node& node = **type;
  if (const auto known = byType_.find(&node); known != byType_.end()) return known->second;
  if (depth_ == kDeepestValue || bytesKept_ > kMostBytesKept)
    return unknownLayout(node, "is past the limits on layout");
  Result<const Layout*>& kept = byType_.emplace(&node, unknownLayout(node, "contains itself")).first->second;
  ++depth_;
  Result<Layout> built = build(node);
  --depth_;
  if (!built) return kept = built.failure();
  Layout& layout = layouts_.emplace_back(*std::move(built));
  if (layout.type == nullptr) layout.type = &node;
  if (layout.inhabitants.owner == nullptr) layout.inhabitants.owner = &layout;
  bytesKept_ += sizeof(Layout) + layout.spareMask.size() + (layout.members.size() * sizeof(Member));
  return kept = &layout;
}

Layout Layouts::pointer(Form form, bool hasSpareBits, uint32_t tables) const {
  Layout layout = scalar(form, 8, kPointerInhabitants);
  layout.size += 8 * tables;
  layout.isPlain = form == Form::Metatype || form == Form::Code;
  layout.isOwning = !layout.isPlain;
  layout.inhabitantShift = form == Form::Code || form == Form::Closure ? 0 : reservedBits_;
  append(layout.spareMask, hasSpareBits ? pointerSpareBits_ : 0);
  while (layout.spareMask.size() < layout.size) append(layout.spareMask, pointerSpareBits_);
  return layout;
}

Result<Layout> Layouts::build(const Node& type) {
  switch (type.kind) {
  case Kind::Class: return pointer(Form::Object, isSwiftClass(type));
  case Kind::Struct:
  case Kind::Enum: return nominal(type);
  case Kind::Builtin: return builtin(type);
  case Kind::Box: return pointer(Form::Native, true);
  case Kind::Existential: return existential(type);
  case Kind::Weak:
  case Kind::Unowned:
  case Kind::Unmanaged: return referenceStorage(type);
  case Kind::Attributed: {
    Layout layout = *TRY(of(type.children[0]));
    if (layout.form == Form::Closure) layout.type = &type;
    return layout;
  }
  case Kind::Member: return Layout(*TRY(of(records_.associatedType(type))));
  case Kind::Function:
    if (type.number == Node::Closure) return pointer(Form::Closure, true, 1);
    return type.number == Node::Block ? pointer(Form::Object, false) : pointer(Form::Code, true);
  case Kind::Metatype:
    if (type.number == Node::Thin) return record({});
    if (type.number == Node::Thick || type.children[0]->kind == Kind::Class) return pointer(Form::Metatype, true);
    return unknownLayout(type, "is a metatype that may or may not be stored");
  case Kind::ExistentialMetatype: {
    const Layout& instance = *TRY(of(type.children[0]));
    const uint32_t tables = (instance.size / 8) - (instance.form == Form::Existential ? 4 : 1);
    return pointer(Form::Metatype, true, instance.form == Form::Error ? 1 : tables);
  }
  case Kind::Tuple: {
    std::vector<FieldRecord> elements;
    for (const Node* element : type.children) {
      const bool hasLabel = element->kind == Kind::Labelled;
      elements.push_back({hasLabel ? std::string_view(element->text) : "", hasLabel ? element->children[0] : element});
    }
    return record(elements);
  }
  default: return unknownLayout(type, "depends on a type that is not recorded");
  }
}

Result<Layout> Layouts::builtin(const Node& type) const {
  if (type.text == "Int1") return boolean();
  if (type.text == "NativeObject") return pointer(Form::Native, true);
  if (type.text == "UnknownObject") return pointer(Form::Object, false);
  if (type.text == "BridgeObject") return pointer(Form::Bridge, false);
  if (isOneOf(type.text, {"RawPointer", "Job", "RawUnsafeContinuation"})) return scalar(Form::Pointer, 8, 1);
  if (type.text == "Word") return scalar(Form::Unsigned, 8);
  if (type.text == "DefaultActorStorage") return scalar(Form::Opaque, 96);
  const auto size = static_cast<uint32_t>(type.number / 8);
  if (type.number % 8 != 0 || !std::has_single_bit(size) || size > 64)
    return unknownLayout(type, "is a built-in type that is not read");
  if (type.text.starts_with("Int") && size <= 8) return scalar(Form::Unsigned, size);
  Layout layout = scalar(type.text.starts_with("FP") && size >= 4 && size <= 8 ? Form::Real : Form::Opaque, size);
  layout.isPlain = true;
  return layout;
}

// These are frozen, and knowing them spares reading the standard library.
std::optional<Layout> Layouts::standard(const Node& type) const {
  if (type.text == "CGFloat" && (type.isIn("CoreGraphics") || type.isIn("CoreFoundation")))
    return scalar(Form::Real, 8);
  if (!type.isIn("Swift")) return std::nullopt;
  if (const auto known = std::ranges::find(kScalars, type.text, &KnownScalar::name); known != kScalars.end())
    return scalar(known->form, known->size, known->form >= Form::Pointer ? 1 : 0);
  if (type.text == "Bool") return boolean();
  if (isOneOf(type.text, {"Array", "Dictionary", "Set"})) return pointer(Form::Collection, false);
  if (type.text == "ContiguousArray") return pointer(Form::Collection, true);
  if (!isOneOf(type.text, {"String", "Character"})) return std::nullopt;
  Layout layout = pointer(Form::String, false, 1);
  layout.spareMask.clear();
  layout.inhabitants.offset = 8;
  return layout;
}

// A protocol with no descriptor is one of the standard library's, or else is Objective-C's and has no witness table.
Result<Layout> Layouts::existential(const Node& type) {
  bool isClassBound = type.number != 0;
  bool hasSpareBits = false;
  uint32_t tables = 0;
  for (const Node* part : type.children) {
    if (part->isIn("Swift") && isOneOf(part->text, {"Sendable", "Copyable", "Escapable", "BitwiseCopyable"})) continue;
    if (part->isStandard("Error") && type.children.size() == 1 && !isClassBound) return pointer(Form::Error, true);
    if (part->kind != Kind::Protocol || (part->number == 0 && !part->isIn("Swift"))) {
      isClassBound = true;
      hasSpareBits |= isSwiftClass(*part);
      continue;
    }
    ++tables;
    isClassBound |= part->number != 0 ? TRY(types_.descriptorOf(*part)).isClassBound()
                                      : part->text.ends_with("Actor") || part->text.ends_with("Executor");
  }
  if (isClassBound) return pointer(Form::Object, hasSpareBits, tables);
  Layout layout = pointer(Form::Existential, false, 3 + tables);
  std::fill_n(layout.spareMask.begin(), 24, 0);
  layout.inhabitants.offset = 24;
  layout.isLoadable = false;
  return layout;
}

Result<Layout> Layouts::referenceStorage(const Node& type) {
  const Node& stored = *type.children[0];
  const bool isOptional = stored.isStandard("Optional") && stored.children.size() == 2;
  const Node* referent = isOptional ? stored.children[1] : &stored;
  // Whatever a parameter stands for here is a class.
  Layout layout = referent->kind == Kind::Parameter ? pointer(Form::Object, false) : *TRY(of(referent));
  if (layout.form != Form::Object && layout.form != Form::Native) return unknownLayout(type, "refers to no object");
  layout.type = nullptr;
  layout.inhabitants = {kPointerInhabitants, 0, nullptr, isOptional ? 1U : 0U};
  layout.form = Form::Unmanaged;
  layout.isOwning = false;
  if (type.kind != Kind::Unmanaged) {
    layout.form = type.kind == Kind::Weak ? Form::Weak : Form::Unowned;
    layout.inhabitants.count = 1;
    layout.isLoadable = type.kind == Kind::Unowned && isSwiftClass(*referent);
    std::fill_n(layout.spareMask.begin(), 8, 0);
  }
  layout.inhabitants.count -= layout.inhabitants.taken;
  return layout;
}

Result<Layout> Layouts::record(std::span<const FieldRecord> fields) {
  Layout layout;
  layout.form = Form::Record;
  for (const FieldRecord& field : fields) {
    const Layout& part = *TRY(of(field.type));
    const auto offset = static_cast<uint32_t>(part.size == 0 ? layout.size : alignUp(layout.size, part.alignment));
    if (offset + part.size > kLargestValue) return unknownLayout(*part.type, "is past the limits on layout");
    layout.members.push_back({field.name, offset, &part});
    layout.size = offset + part.size;
    layout.alignment = std::max(layout.alignment, part.alignment);
    layout.isPlain &= part.isPlain;
    layout.isOwning |= part.isOwning;
    layout.isLoadable &= part.isLoadable;
    layout.spareMask.resize(offset, 0xff);
    layout.spareMask.insert(layout.spareMask.end(), part.spareMask.begin(), part.spareMask.end());
    layout.spareMask.resize(layout.size);
    if (part.inhabitants.count <= layout.inhabitants.count) continue;
    layout.inhabitants = part.inhabitants;
    layout.inhabitants.offset += offset;
  }
  return layout;
}

Result<Layout> Layouts::nominal(const Node& type) {
  if (auto known = standard(type)) return *std::move(known);
  if (type.isStandard("Optional") && type.children.size() == 2) return optional(type);
  if (type.isStandard("Substring")) {
    const Node* index = demangleType(types_.forest(), "Su");
    return record(
        std::array<FieldRecord, 3>{{{"start", index}, {"end", index}, {"base", demangleType(types_.forest(), "SS")}}});
  }
  const Descriptor descriptor = TRY(types_.descriptorOf(type));
  if (type.isIn("__C") || !TRY(descriptor.link(16))) return recorded(type, descriptor);
  return type.kind == Kind::Enum ? enumeration(type, descriptor) : record(TRY(types_.fieldsOf(type)));
}

// A type from C, or an @objc enum. C's fields count only if they come to the size that the compiler recorded.
Result<Layout> Layouts::recorded(const Node& type, const Descriptor& descriptor) {
  const auto fields = types_.fieldsOf(type);
  const FixedLayout* fixed = TRY(records_.fixedLayoutOf(descriptor.address()));
  if (fixed == nullptr) return fields ? unknownLayout(type, "has no recorded size") : fields.failure();
  if (fixed->size > kLargestValue) return unknownLayout(type, "is past the limits on layout");
  const bool isNumber = type.kind == Kind::Enum && fixed->size <= 8 && fixed->inhabitants == 0 && type.isIn("__C");
  Layout layout = scalar(isNumber && std::has_single_bit(fixed->size) ? Form::Signed : Form::Opaque, fixed->size);
  if (fields && type.kind == Kind::Struct) {
    if (auto natural = record(*fields); natural && natural->stride() == fixed->size) layout = *std::move(natural);
  }
  layout.size = fixed->size;
  layout.alignment = fixed->alignment;
  layout.spareMask.clear();
  if (fixed->inhabitants == 0) layout.inhabitants = {};
  if (fixed->inhabitants != 0 && layout.inhabitants.count == 0) return unknownLayout(type, "has no recorded fields");
  return layout;
}
// NOLINTEND(misc-no-recursion)

const Result<DynamicLayout>& Layouts::ofMetadata(Address metadata) {
  const auto known = byMetadata_.find(metadata);
  return known != byMetadata_.end() ? known->second
                                    : byMetadata_.emplace(metadata, buildDynamic(metadata)).first->second;
}

// The word before metadata leads to the value witnesses: eight functions, size, stride and flags.
Result<DynamicLayout> Layouts::buildDynamic(Address metadata) {
  constexpr uint32_t kIsNotInline = 1U << 17;
  const Layout* layout = TRY(of(types_.ofMetadata(metadata)));
  if (layout->form != Form::Record && layout->form != Form::Enum && layout->form != Form::Opaque)
    return DynamicLayout{layout, layout->size <= 24};
  const Address table = TRY(types_.pointer(metadata - 8));
  const Record witnesses = TRY(runtime_.record(table + 64, 24, "a type's value witnesses"));
  if (witnesses.word(0) != layout->size) return unknownLayout(*layout->type, "does not come to its recorded size");
  return DynamicLayout{layout, (witnesses.u32(16) & kIsNotInline) == 0 && layout->size <= 24};
}

}  // namespace objc_isa::swift
