#include "runtime-model/swift/values.h"

#include "runtime-model/objc/class.h"
#include "runtime-model/swift/counts.h"

namespace objc_isa::swift {
namespace {

using Held = TypedValue::Kind;

constexpr unsigned kDeepestShown = 16;
constexpr uint64_t kLongestShownText = 1024;
constexpr uint64_t kMostPartsShown = 4 * kMaxValueParts;

TypedValue valueOf(Held kind, uint64_t bits = 0, std::string description = {}) {
  TypedValue value;
  value.kind = kind;
  value.bits = bits;
  value.description = std::move(description);
  return value;
}

TypedValue numberOf(Held kind, Bytes bytes) {
  TypedValue value = valueOf(kind);
  std::memcpy(&value.bits, bytes.data(), bytes.size());
  value.width = static_cast<unsigned>(8 * bytes.size());
  if (kind == Held::Bool && value.bits <= 1) value.description = value.bits != 0 ? "true" : "false";
  return value;
}

void adopt(TypedValue& whole, TypedValue part, bool mayBeSpread) {
  if (!mayBeSpread || part.kind != Held::Struct) return whole.parts.push_back(std::move(part));
  whole.parts = std::move(part.parts);
  whole.isCut = part.isCut;
}

// NOLINTBEGIN(misc-no-recursion): bounded by kDeepestShown.
class ValueReader {
public:
  ValueReader(const Runtime& runtime, uint64_t items)
      : runtime_(runtime), abi_(runtime.abi()), layouts_(runtime.memo<Layouts>()), items_(items) {}

  TypedValue at(const Layout& layout, Address address) {
    const auto bytes = runtime_.process().bytes(address, layout.size, "the value");
    return bytes ? in(layout, address, *bytes) : unknownValue(runtime_, {}, bytes.failure());
  }

  Result<TypedValue> collection(const Node& type, Address buffer) {
    TypedValue value = valueOf(Held::Collection, buffer.value());
    value.count = TRY(Items::countIn(runtime_, buffer));
    value.isDictionary = Items::kindOf(type) == Items::Kind::Dictionary;
    if (value.count == 0) return value;
    const auto items = Items::read(layouts_, buffer, type);
    if (!items) value.parts.push_back(unknownValue(runtime_, {}, items.failure()));
    for (uint64_t slot = 0; items && slot < items->slots && value.parts.size() < items->count; ++slot) {
      if (!items->isUsed(slot)) continue;
      value.isCut = value.parts.size() == items_ || isSpent();
      if (value.isCut) break;
      if (items->value != nullptr) value.parts.push_back(valueOf(Held::Pair));
      std::vector<TypedValue>& parts = items->value != nullptr ? value.parts.back().parts : value.parts;
      parts.push_back(at(*items->key, items->keyAt(slot)));
      if (items->value != nullptr) parts.push_back(at(*items->value, items->valueAt(slot)));
    }
    return value;
  }

private:
  bool isSpent() const { return depth_ >= kDeepestShown || parts_ >= kMostPartsShown; }

  // `bytes` are those at `address`, but for the tag of an enum around them.
  TypedValue in(const Layout& layout, Address address, Bytes bytes) {
    if (isSpent()) return valueOf(Held::Case, 0, "…");
    ++parts_;
    ++depth_;
    Result<TypedValue> value = read(layout, address, bytes.first(layout.size));
    --depth_;
    return value ? *std::move(value) : unknownValue(runtime_, {address, layout.size}, value.failure());
  }

  Result<TypedValue> read(const Layout& layout, Address address, Bytes bytes) {
    const uint64_t word = tryLoad<uint64_t>(bytes).value_or(0);
    switch (layout.form) {
    case Layout::Form::Opaque: return Fault::unsupported(Address(), "its type", "does not describe its parts");
    case Layout::Form::Signed: return numberOf(Held::Signed, bytes);
    case Layout::Form::Unsigned: return numberOf(Held::Unsigned, bytes);
    case Layout::Form::Bool: return numberOf(Held::Bool, bytes);
    case Layout::Form::Real: return numberOf(layout.size == 4 ? Held::Float : Held::Double, bytes);
    case Layout::Form::Pointer:
    case Layout::Form::Code: return valueOf(Held::Pointer, word);
    case Layout::Form::Metatype:
      return valueOf(Held::Case, 0,
                     spell(*TRY(layouts_.types().ofMetadata(abi_.strip(word))), Spelling::Source) + ".self");
    case Layout::Form::Native: return native(word);
    case Layout::Form::Error: return error(word);
    case Layout::Form::Collection:
      if (isBridged(abi_, word)) break;
      return collection(*layout.type, abi_.strip(word).alignedDown(8));
    case Layout::Form::String: return string(StringWords::in(bytes));
    case Layout::Form::Closure: return closure(abi_.strip(word), abi_.strip(load<uint64_t>(bytes, 8)));
    case Layout::Form::Existential: return erased(TRY(valueInExistential(layouts_, address, bytes)), bytes);
    case Layout::Form::Record:
      if (layout.type->isStandard("Substring") && !StringWords::in(bytes.subspan(16)).isBridged())
        return string(StringWords::in(bytes.subspan(16)), word >> 16, load<uint64_t>(bytes, 8) >> 16);
      return record(layout, address, bytes);
    case Layout::Form::Enum: return enumeration(layout, address, bytes);
    default: break;
    }
    const Referent referent = TRY(referentOf(layouts_, layout.form, word));
    if (referent.isGone && referent.word == 0) return valueOf(Held::Case, 0, "dangling: its object was freed");
    return valueOf(Held::Object, referent.word);
  }

  TypedValue erased(PlacedValue held, Bytes container) {
    const bool isInPlace = !held.box && !container.empty();
    TypedValue value = isInPlace ? in(*held.layout, held.address, container) : at(*held.layout, held.address);
    if (held.layout->form != Layout::Form::Object) value.dynamicType = spell(*held.layout->type, Spelling::Source);
    return value;
  }

  Result<TypedValue> error(uint64_t word) {
    const Address address = abi_.strip(word);
    const Address cls = decodeIsa(abi_.isa, TRY(runtime_.word(address, "the error"))).classAddress;
    if (refTo(runtime_, cls).name != kErrorClass) return valueOf(Held::Object, word);
    return erased(TRY(valueInError(layouts_, address)), {});
  }

  // An index has its offset in bytes above 16 bits of flags.
  Result<TypedValue> string(StringWords words, uint64_t start = 0, uint64_t end = UINT64_MAX) {
    if (words.isBridged()) return valueOf(Held::Object, words.object());
    end = std::min(end, words.length());
    if (start > end) return Fault::unsupported(Address(), "the substring", "lies outside its string");
    TypedValue value =
        valueOf(Held::Text, 0, TRY(words.text(runtime_, start, std::min(end - start, kLongestShownText))));
    value.isCut = end - start > kLongestShownText;
    return value;
  }

  // An object, a box's value, or a context's captures.
  Result<TypedValue> native(uint64_t word) {
    const Address address = abi_.strip(word);
    auto& contexts = runtime_.memo<Contexts>();
    const Address metadata = address ? TRY(runtime_.pointer(address, "the object")) : Address();
    if (!metadata || !contexts.isContextMetadata(metadata)) return valueOf(Held::Object, word);
    TypedValue value = valueOf(Held::Struct);
    for (const Member& member : std::vector(TRY(contexts.capturesOf(address, metadata))->members))
      value.parts.push_back(capture(*member.layout, address + member.offset));
    return value;
  }

  TypedValue capture(const Layout& layout, Address address) {
    TypedValue value = at(layout, address);
    if (layout.type->kind == Node::Kind::Box && value.parts.size() == 1) return std::move(value.parts[0]);
    if (layout.form >= Layout::Form::Weak && layout.form <= Layout::Form::Unmanaged)
      value.dynamicType = layout.type->text;
    return value;
  }

  TypedValue closure(Address code, Address context) {
    TypedValue value = valueOf(Held::Closure, code.value(), closureName(runtime_, code));
    value.context = context;
    if (!context) return value;
    Result<TypedValue> captured = native(context.value());
    adopt(value, captured ? *std::move(captured) : unknownValue(runtime_, {}, captured.failure()), true);
    return value;
  }

  TypedValue record(const Layout& layout, Address address, Bytes bytes) {
    TypedValue value = valueOf(Held::Struct);
    for (const Member& member : layout.members) {
      // The first part is always there, if only as "…", or a case would seem to have no payload.
      value.isCut = !value.parts.empty() && isSpent();
      if (value.isCut) break;
      value.parts.push_back(in(*member.layout, address + member.offset, clamp(bytes, member.offset)));
      value.parts.back().name = member.name;
    }
    return value;
  }

  Result<TypedValue> enumeration(const Layout& layout, Address address, Bytes bytes) {
    const auto index = caseOf(layout, bytes);
    if (!index) return Fault::corrupt(address, "the enum", "is none of its cases");
    const Member& member = layout.members[*index];
    TypedValue value =
        valueOf(Held::Case, 0, member.name.empty() ? fmt::format("case {}", *index) : std::string(member.name));
    if (member.layout == nullptr && layout.wrapped != nullptr && layout.wrapped->form == Layout::Form::Object)
      return valueOf(Held::Object);
    if (member.layout == nullptr) return value;
    std::vector<uint8_t> scratch;
    const Bytes payload = payloadOf(layout, bytes, scratch);
    const Layout& held = member.boxed != nullptr ? *TRY(layouts_.of(member.boxed)) : *member.layout;
    TypedValue part = member.boxed != nullptr ? at(held, valueInBox(held, abi_.strip(load<uint64_t>(payload))).address)
                                              : in(held, address, payload);
    const bool isNestedNil = held.wrapped != nullptr && caseOf(held, payload) != 0U;
    if (layout.wrapped != nullptr && !isNestedNil) return part;
    adopt(value, std::move(part), held.type->kind == Node::Kind::Tuple);
    return value;
  }

  const Runtime& runtime_;
  const Abi& abi_;
  Layouts& layouts_;
  uint64_t items_;
  unsigned depth_ = 0;
  uint64_t parts_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

TypedValue readValue(const Runtime& runtime, const Layout& layout, Address address, uint64_t items) {
  return ValueReader(runtime, items).at(layout, address);
}

TypedValue readItems(const Runtime& runtime, const Node& type, Address buffer, uint64_t items) {
  auto value = ValueReader(runtime, items).collection(type, buffer);
  return value ? *std::move(value) : unknownValue(runtime, {}, value.failure());
}

TypedValue unknownValue(const Runtime& runtime, Range range, const Fault& fault) {
  TypedValue value = valueOf(Held::Opaque, 0, runtime.process().explain(fault));
  value.bytes = runtime.process().bytes(range.start, range.size, "").valueOr({});
  return value;
}

}  // namespace objc_isa::swift
