#include "commands/objects/object_parts.h"

#include <fmt/ranges.h>

#include <cmath>

#include "commands/heap/heap_command.h"
#include "commands/output/common.h"
#include "decoder/objc/declaration.h"
#include "runtime-model/analysis/dispatch/method_search.h"

namespace objc_isa {
namespace {

using Held = TypedValue::Kind;

constexpr size_t kShownBytes = 64;
constexpr size_t kShownCharacters = 200;

std::string hexOf(Bytes bytes) {
  return fmt::format("{:02x}{}", fmt::join(clamp(bytes, 0, kShownBytes), ""), bytes.size() > kShownBytes ? "…" : "");
}

Address objectAddress(const Abi& abi, uint64_t word) {
  return isTagged(abi.tags, word) ? Address(word) : abi.strip(word);
}

// What a pointer leads to, or empty.
std::string pointeeOf(const Runtime& runtime, const TypedValue& value) {
  const Address address = runtime.abi().strip(value.bits);
  if (value.kind < Held::Object || value.kind > Held::Pointer || value.bits == 0) return "";
  if (value.kind == Held::Object) return summarize(runtime, value.bits);
  if (value.kind == Held::Pointer) return std::string(locateCode(runtime, address).symbol);
  if (value.kind != Held::Class)
    return std::string(runtime.process().string(address, "").valueOr("").substr(0, kShownCharacters));
  const ClassRef cls = refTo(runtime, address);
  return cls.name.empty() ? "" : cls.label();
}

std::string pointerText(const Runtime& runtime, const TypedValue& value) {
  if (value.bits == 0) return value.kind == Held::Object || value.kind == Held::Class ? "nil" : "NULL";
  const std::string pointee = pointeeOf(runtime, value);
  const Address address =
      value.kind == Held::Object ? objectAddress(runtime.abi(), value.bits) : runtime.abi().strip(value.bits);
  if (pointee.empty()) return address.text();
  return value.kind == Held::CString ? fmt::format("{}  \"{}\"", address, pointee)
                                     : fmt::format("{}  {}", address, pointee);
}

// A value nests no deeper than its type, which the parser bounds.
// NOLINTBEGIN(misc-no-recursion)
std::string valueText(const Runtime& runtime, const TypedValue& value) {
  switch (value.kind) {
  case Held::Opaque: return fmt::format("<{}>", hexOf(value.bytes));
  case Held::Signed: return fmt::to_string(value.asSigned());
  case Held::BitField:
    if (value.width > 1 && value.asSigned() < 0) return fmt::format("{} ({} if signed)", value.bits, value.asSigned());
    [[fallthrough]];
  case Held::Unsigned: return fmt::to_string(value.bits);
  case Held::Bool: return value.bits > 1 ? fmt::to_string(value.bits) : yesOrNo(value.bits != 0);
  case Held::Float: return fmt::to_string(static_cast<float>(value.asReal()));
  case Held::Double: return fmt::to_string(value.asReal());
  case Held::Array:
  case Held::Struct:
  case Held::Union: break;
  default: return pointerText(runtime, value);
  }
  std::vector<std::string> parts;
  parts.reserve(value.parts.size() + 1);
  for (const TypedValue& part : value.parts)
    parts.push_back(fmt::format("{}{}{}", part.name, part.name.empty() ? "" : " = ", valueText(runtime, part)));
  if (value.isCut) parts.emplace_back("…");
  const std::string list = fmt::to_string(fmt::join(parts, value.kind == Held::Union ? " | " : ", "));
  return value.kind == Held::Array ? "[" + list + "]" : "{" + list + "}";
}

void writeInteger(JsonWriter& json, std::string_view key, auto number, unsigned width) {
  width > 32 ? json.field(key, fmt::to_string(number)) : json.integer(key, static_cast<int64_t>(number));
}

void writeValueFields(JsonWriter& json, const Runtime& runtime, const TypedValue& value) {
  switch (value.kind) {
  case Held::Opaque: json.field("value", std::nullopt); return json.field("bytes", hexOf(value.bytes));
  case Held::Signed: return writeInteger(json, "value", value.asSigned(), value.width);
  case Held::BitField: writeInteger(json, "value_if_signed", value.asSigned(), value.width); [[fallthrough]];
  case Held::Bool:
  case Held::Unsigned: return writeInteger(json, "value", value.bits, value.width);
  case Held::Float:
  case Held::Double:
    return std::isfinite(value.asReal()) ? json.field("value", value.asReal())
                                         : json.field("value", fmt::to_string(value.asReal()));
  case Held::Array:
  case Held::Struct:
  case Held::Union:
    if (value.isCut) json.field("truncated", true);
    json.key("members");
    json.beginArray();
    for (const TypedValue& part : value.parts) {
      json.beginObject();
      if (!part.name.empty()) json.field("name", part.name);
      writeValueFields(json, runtime, part);
      json.endObject();
    }
    return json.endArray();
  case Held::Object: json.field("value", objectAddress(runtime.abi(), value.bits)); break;
  case Held::Pointer: return json.field("value", runtime.abi().strip(value.bits));
  default: json.field("value", runtime.abi().strip(value.bits));
  }
  if (const std::string pointee = pointeeOf(runtime, value); !pointee.empty()) json.field("description", pointee);
}
// NOLINTEND(misc-no-recursion)

void writeContents(JsonWriter& json, const Runtime& runtime, const ObjectContents& contents) {
  if (contents.value) json.field("description", contents.value->description);
  if (contents.count) json.count("count", *contents.count);
  if (contents.code) {
    const CodeLocation location = locateCode(runtime, contents.code);
    json.field("code", contents.code);
    nameField(json, "symbol", location.symbol);
  }
  if (contents.fault) return json.field("contents", std::nullopt);
  if (contents.value) return;
  json.objects("contents", contents.references, [&](const Reference& reference) {
    json.field("name", nameReference(runtime, reference));
    json.field("value", objectAddress(runtime.abi(), reference.word));
    json.field("ownership", nameOf(reference.ownership));
    json.field("description", summarize(runtime, reference.word));
  });
}

void writeIvarRows(TextWriter& text, const Runtime& runtime, const std::vector<IvarValue>& ivars) {
  Table table;
  for (const auto& [placed, value, ownership] : ivars) {
    const Ivar& ivar = placed.ivar;
    if (ivar.offset == 0 && ivar.name == "isa") continue;
    const std::string prefix =
        ownership && ownership != Ownership::Unknown ? fmt::format("{} ", nameOf(*ownership)) : "";
    constexpr size_t kWidestType = 32;
    std::string type = declareVariable(ivar.type, "").value_or("");
    if (type.size() > kWidestType) type = type.substr(0, std::min(type.find('{'), kWidestType)) + "…";
    table.add({fmt::format("+{}", ivar.offset), std::string(ivar.name), prefix + type,
               value ? valueText(runtime, *value) : "unreadable"});
  }
  table.writeSection(text, "Ivars");
}

}  // namespace

void writeObjectParts(JsonWriter& json, const Runtime& runtime, const ObjectView& view) {
  if (view.standsFor) nameField(json, "stands_for", view.standsFor->name);
  if (view.contents) writeContents(json, runtime, *view.contents);
  json.objects("ivars", *view.ivars, [&](const IvarValue& each) {
    json.field("name", each.placed.ivar.name);
    nameField(json, "class", each.placed.owner.name);
    json.field("type", each.placed.ivar.type);
    json.field("offset", each.placed.ivar.offset);
    if (each.ownership) json.field("ownership", nameOf(*each.ownership));
    each.value ? writeValueFields(json, runtime, *each.value) : json.field("value", std::nullopt);
  });
  if (view.associations) {
    json.objects("associations", *view.associations, [&](const Association& each) {
      json.field("key", each.key);
      json.field("key_name", nameAssociationKey(runtime, each.key));
      json.field("policy", each.policyName());
      json.field("value", objectAddress(runtime.abi(), each.value));
    });
  } else {
    json.field("associations", std::nullopt);
  }
  view.weakReferrers ? json.values("weak_referrers", *view.weakReferrers) : json.field("weak_referrers", std::nullopt);
}

void writeObjectParts(TextWriter& text, const Runtime& runtime, const ObjectView& view) {
  if (!view.ivars) return;
  const bool isExplained = view.contents && !view.contents->fault;
  if (!isExplained) writeIvarRows(text, runtime, *view.ivars);
  if (const auto& contents = view.contents) {
    Table items;
    for (const Reference& each : contents->references) {
      const std::string owned = each.ownership == Ownership::Strong ? "" : fmt::format(", {}", nameOf(each.ownership));
      items.add({nameReference(runtime, each) + owned, describeObject(runtime, each.word)});
    }
    if (contents->count > kShownElements) items.add({"…"});
    if (contents->count == 0U) items.add({"empty"});
    items.writeSection(text, contents->count ? fmt::format("Contents ({})", *contents->count) : "Captures");
  }

  Table associations;
  if (!view.associations) associations.add({"unavailable"}, Style::Caution);
  for (const Association& each : view.associations.value_or(std::vector<Association>()))
    associations.add({nameAssociationKey(runtime, each.key), each.policyName(), describeObject(runtime, each.value)});
  associations.writeSection(text, "Associated objects");

  Table weak;
  if (!view.weakReferrers) weak.add({"unavailable"}, Style::Caution);
  for (const Address slot : view.weakReferrers.value_or(std::vector<Address>())) {
    const std::string name = nameGlobal(runtime, slot);
    weak.add({name.empty() ? slot.text() : fmt::format("{}  {}", slot, name)});
  }
  weak.writeSection(text, "Weak variables that point here");
}

}  // namespace objc_isa
