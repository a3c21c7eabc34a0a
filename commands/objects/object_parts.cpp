#include "commands/objects/object_parts.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "commands/output/common.h"
#include "decoder/swift/node.h"
#include "decoder/swift/swift_name.h"

namespace objc_isa {
namespace {

using Held = TypedValue::Kind;

constexpr size_t kShownBytes = 64;

std::string hexOf(Bytes bytes) {
  return fmt::format("{:02x}{}", fmt::join(clamp(bytes, 0, kShownBytes), ""), bytes.size() > kShownBytes ? "…" : "");
}

std::string pointerText(const TypedValue& value) {
  if (value.bits == 0) return value.kind == Held::Object || value.kind == Held::Class ? "nil" : "NULL";
  if (value.description.empty()) return Address(value.bits).text();
  return value.kind == Held::CString ? fmt::format("{:#x}  \"{}\"", value.bits, value.description)
                                     : fmt::format("{:#x}  {}", value.bits, value.description);
}

std::string heldText(const HeldObject& held) {
  return held.value ? fmt::format("{}  {}", held.value, withSugar(held.description)) : "nil";
}

// A value nests no deeper than its type, which the parser bounds.
// NOLINTBEGIN(misc-no-recursion)
std::string valueText(const TypedValue& value);

std::string partsText(const TypedValue& value, std::string_view separator = ", ") {
  std::vector<std::string> parts;
  parts.reserve(value.parts.size() + 1);
  for (const TypedValue& part : value.parts)
    parts.push_back(fmt::format("{}{}{}", part.name, part.name.empty() ? "" : " = ", valueText(part)));
  if (value.isCut) parts.emplace_back("…");
  return fmt::to_string(fmt::join(parts, separator));
}

std::string bareText(const TypedValue& value) {
  switch (value.kind) {
  case Held::Opaque:
    if (value.description.empty()) return fmt::format("<{}>", hexOf(value.bytes));
    return fmt::format("<unknown: {}>{}{}", value.description, value.bytes.empty() ? "" : " ", hexOf(value.bytes));
  case Held::Signed: return fmt::to_string(value.asSigned());
  case Held::BitField:
    if (value.width > 1 && value.asSigned() < 0) return fmt::format("{} ({} if signed)", value.bits, value.asSigned());
    [[fallthrough]];
  case Held::Unsigned: return fmt::to_string(value.bits);
  case Held::Bool:
    if (!value.description.empty()) return value.description;
    return value.bits > 1 ? fmt::to_string(value.bits) : yesOrNo(value.bits != 0);
  case Held::Float: return fmt::to_string(static_cast<float>(value.asReal()));
  case Held::Double: return fmt::to_string(value.asReal());
  case Held::Array: return "[" + partsText(value) + "]";
  case Held::Struct: return "{" + partsText(value) + "}";
  case Held::Union: return "{" + partsText(value, " | ") + "}";
  case Held::Text: return fmt::format("\"{}\"{}", value.description, value.isCut ? "…" : "");
  case Held::Case: return value.parts.empty() ? value.description : value.description + "(" + partsText(value) + ")";
  case Held::Closure: return value.description + (value.parts.empty() ? "" : " [" + partsText(value) + "]");
  case Held::Pair: return partsText(value, ": ");
  case Held::Collection:
    if (value.isDictionary && value.count == 0) return "[:]";
    if (!value.isCut) return "[" + partsText(value) + "]";
    return fmt::format("[{}] ({} in {:#x})", partsText(value), value.count, value.bits);
  default: return pointerText(value);
  }
}

std::string valueText(const TypedValue& value) {
  return value.dynamicType.empty() ? bareText(value) : fmt::format("({}) {}", value.dynamicType, bareText(value));
}

void writeInteger(JsonWriter& json, std::string_view key, auto number, unsigned width) {
  width > 32 ? json.field(key, fmt::to_string(number)) : json.integer(key, static_cast<int64_t>(number));
}

void writeValueFields(JsonWriter& json, const TypedValue& value);

void writeValueMembers(JsonWriter& json, const TypedValue& value) {
  if (value.isCut) json.field("truncated", true);
  json.objects("members", value.parts, [&](const TypedValue& part) {
    if (!part.name.empty()) json.field("name", part.name);
    writeValueFields(json, part);
  });
}

void writeValueFields(JsonWriter& json, const TypedValue& value) {
  if (!value.dynamicType.empty()) json.field("held_as", value.dynamicType);
  switch (value.kind) {
  case Held::Opaque:
    json.field("value", std::nullopt);
    if (!value.description.empty()) json.field("reason", value.description);
    return json.field("bytes", hexOf(value.bytes));
  case Held::Text:
    json.field("value", std::nullopt);
    if (value.isCut) json.field("truncated", true);
    return json.field("description", value.description);
  case Held::Case:
    json.field("value", std::nullopt);
    if (!value.parts.empty()) writeValueMembers(json, value);
    return json.field("description", bareText(value));
  case Held::Closure:
    json.field("value", Address(value.bits));
    json.field("context", value.context);
    writeValueMembers(json, value);
    break;
  case Held::Collection:
    json.field("value", Address(value.bits));
    json.count("count", value.count);
    [[fallthrough]];
  case Held::Pair:
  case Held::Array:
  case Held::Struct:
  case Held::Union: return writeValueMembers(json, value);
  case Held::Signed: return writeInteger(json, "value", value.asSigned(), value.width);
  case Held::BitField: writeInteger(json, "value_if_signed", value.asSigned(), value.width); [[fallthrough]];
  case Held::Bool:
  case Held::Unsigned: return writeInteger(json, "value", value.bits, value.width);
  case Held::Float:
  case Held::Double:
    return std::isfinite(value.asReal()) ? json.field("value", value.asReal())
                                         : json.field("value", fmt::to_string(value.asReal()));
  case Held::Pointer: return json.field("value", Address(value.bits));
  default: json.field("value", Address(value.bits));
  }
  if (!value.description.empty()) json.field("description", value.description);
}
// NOLINTEND(misc-no-recursion)

void writeHeld(JsonWriter& json, std::string_view key, const std::vector<HeldObject>& objects) {
  json.objects(key, objects, [&](const HeldObject& held) {
    json.field("name", held.name);
    json.field("value", held.value);
    json.field("ownership", nameOf(held.ownership));
    json.field("description", held.description);
  });
}

void writeContents(JsonWriter& json, const ObjectView& view) {
  const Summary& summary = view.summary;
  if (summary.count) json.count("count", *summary.count);
  if (summary.code) {
    json.field("code", summary.code);
    nameField(json, "symbol", view.code.name);
  }
  if (!view.contents) return json.field("contents", std::nullopt);
  if (summary.value && view.contents->empty()) return;
  writeHeld(json, "contents", *view.contents);
}

void writeFieldRows(TextWriter& text, const std::vector<Field>& fields, std::string_view title) {
  Table table;
  for (const Field& field : fields) {
    if (field.offset == 0 && field.name == "isa") continue;
    const Ownership unstated = field.swiftType.empty() ? Ownership::Unknown : Ownership::Strong;
    const std::string prefix =
        field.ownership.value_or(unstated) != unstated ? fmt::format("{} ", nameOf(*field.ownership)) : "";
    // The value names a struct's members again.
    constexpr size_t kWidestType = 32;
    std::string type = field.declaredType;
    if (const size_t members = type.find('{'); type.size() > kWidestType && members != std::string::npos)
      type = type.substr(0, members) + "…";
    table.add({fmt::format("+{}", field.offset), swift::propertyName(field.name), prefix + type,
               field.value ? withSugar(valueText(*field.value)) : "unreadable"});
  }
  table.writeSection(text, title);
}

void writeContentRows(TextWriter& text, const ObjectView& view) {
  const std::optional<uint64_t> count = view.summary.count;
  Table items;
  for (const HeldObject& held : *view.contents) {
    const std::string owned = held.ownership == Ownership::Strong ? "" : fmt::format(", {}", nameOf(held.ownership));
    items.add({held.name + owned, heldText(held)});
  }
  if (count > kShownElements) items.add({"…"});
  if (count == 0U) items.add({"empty"});
  items.writeSection(
      text, count ? fmt::format("Contents ({})", *count) : std::string(view.summary.code ? "Captures" : "Holds"));
}

}  // namespace

void writeObjectParts(JsonWriter& json, const ObjectView& view) {
  if (view.identity.kind != ObjectKind::Instance && view.identity.kind != ObjectKind::Context) return;
  if (view.standsFor) nameField(json, "stands_for", view.standsFor->name);
  if (view.standsFor && !view.observers) json.field("observers", std::nullopt);
  if (view.observers) writeHeld(json, "observers", *view.observers);
  if (view.summary.value) json.field("description", view.summary.value->description);
  if (view.hasContents) writeContents(json, view);
  json.objects("ivars", view.fields, [&](const Field& field) {
    json.field("name", field.name);
    nameField(json, "class", field.owner.name);
    json.field("type", field.swiftType.empty() ? field.encoding : field.swiftType);
    json.field("offset", field.offset);
    if (field.ownership) json.field("ownership", nameOf(*field.ownership));
    field.value ? writeValueFields(json, *field.value) : json.field("value", std::nullopt);
  });
  if (view.identity.kind == ObjectKind::Context) return;
  if (view.associations) {
    json.objects("associations", *view.associations, [&](const ViewedAssociation& each) {
      json.field("key", each.association.key);
      json.field("key_name", each.held.name);
      json.field("policy", each.association.policyName());
      json.field("value", each.held.value);
    });
  } else {
    json.field("associations", std::nullopt);
  }
  if (!view.weakReferrers) return json.field("weak_referrers", std::nullopt);
  json.values("weak_referrers", *view.weakReferrers, &WeakVariable::slot);
  if (view.weakReferrers->empty()) return;
  json.objects("weak_variables", *view.weakReferrers, [&](const WeakVariable& each) {
    json.field("slot", each.slot);
    json.field("name", each.name.empty() ? std::nullopt : std::optional(each.name));
  });
}

void writeObjectParts(TextWriter& text, const ObjectView& view) {
  if (view.identity.kind != ObjectKind::Instance)
    return writeFieldRows(text, view.fields,
                          view.identity.isDeinited ? "Ivars (stale once deinit has returned)" : "Captures");
  const bool isSwift = !view.fields.empty() && !view.fields.back().swiftType.empty();
  view.contents && !isSwift ? writeContentRows(text, view) : writeFieldRows(text, view.fields, "Ivars");

  Table associations;
  if (!view.associations) associations.add({"unavailable"}, Style::Caution);
  for (const auto& [association, held] : view.associations.value_or(std::vector<ViewedAssociation>()))
    associations.add({held.name, association.policyName(), heldText(held)});
  associations.writeSection(text, "Associated objects");

  Table observers;
  for (const HeldObject& held : view.observers.value_or(std::vector<HeldObject>()))
    observers.add({held.name, heldText(held)});
  observers.writeSection(text, "Key-value observers");

  Table weak;
  if (!view.weakReferrers) weak.add({"unavailable"}, Style::Caution);
  for (const auto& [slot, name] : view.weakReferrers.value_or(std::vector<WeakVariable>()))
    weak.add({name.empty() ? slot.text() : fmt::format("{}  {}", slot, name)});
  weak.writeSection(text, "Weak variables that point here");
}

}  // namespace objc_isa
