#include "commands/output/common.h"

#include "commands/output/text_writer.h"
#include "decoder/objc/declaration.h"
#include "decoder/swift/swift_name.h"

namespace objc_isa {
namespace {

template <class Integer>
std::optional<std::string> decimal(std::optional<Integer> number) {
  return number ? std::optional(fmt::to_string(*number)) : std::nullopt;
}

}  // namespace

void nameField(JsonWriter& json, std::string_view key, std::string_view name) {
  if (name.empty()) return json.field(key, std::nullopt);
  if (name.starts_with("_Tt") || name.starts_with("_$s")) return json.field(key, readableName(name));
  json.field(key, name);
}

void classFields(JsonWriter& json, const ClassRef& cls) {
  nameField(json, "name", cls.name);
  json.field("address", cls.address);
  json.field("meta", cls.isMeta);
}

void classField(JsonWriter& json, std::string_view key, const std::optional<ClassRef>& cls) {
  json.object(key, cls, [&](const ClassRef& each) { classFields(json, each); });
}

void imageField(JsonWriter& json, const Image* image) {
  json.field("image", image != nullptr ? std::optional(image->name()) : std::nullopt);
}

std::optional<Address> knownAddress(const Process& process, Address address) {
  return process.externalAt(address) == nullptr ? std::optional(address) : std::nullopt;
}

std::string_view imageName(const Image* image) { return image != nullptr ? image->name() : ""; }

std::string_view originName(const Image* image) { return image != nullptr ? image->name() : "made at run time"; }

std::string_view nameOf(ObjectKind kind) {
  switch (kind) {
  case ObjectKind::Instance: return "instance";
  case ObjectKind::Class: return "class";
  case ObjectKind::Metaclass: return "metaclass";
  case ObjectKind::Tagged: return "tagged";
  case ObjectKind::Nil: return "nil";
  case ObjectKind::Freed: return "freed";
  case ObjectKind::Invalid: return "invalid";
  case ObjectKind::Context: return "context";
  case ObjectKind::Unknown: break;
  }
  return "unknown";
}

std::string yesOrNo(std::optional<bool> answer) {
  if (!answer) return "unknown";
  return *answer ? "YES" : "NO";
}

std::string swiftDeclaration(const Ivar& ivar) {
  const swift::Node* type = ivar.swiftType.valueOr(nullptr);
  if (type == nullptr) return "";
  const swift::Node& stored = swift::withoutOwnership(*type);
  return fmt::format("{}{}: {}", &stored == type ? "" : type->text + " ", ivar.name,
                     spell(stored, swift::Spelling::Source));
}

void writeIvarDeclaration(JsonWriter& json, const Ivar& ivar) {
  const swift::Node* type = ivar.swiftType.valueOr(nullptr);
  json.field("name", ivar.name);
  json.field("type", type != nullptr ? spell(swift::withoutOwnership(*type), swift::Spelling::Qualified)
                                     : std::string(ivar.type));
  if (type != nullptr && &swift::withoutOwnership(*type) != type) json.field("modifier", type->text);
  json.field("offset", ivar.isPlaced ? std::optional(ivar.offset) : std::nullopt);
  json.field("size", ivar.isPlaced || ivar.size != 0 ? std::optional(ivar.size) : std::nullopt);
}

std::string methodDeclaration(char sign, const Method& method) {
  const std::string_view selector = method.selector.value_or("(unreadable selector)");
  const auto declared = declareMethod(selector, method.types.value_or(""));
  if (declared) return fmt::format("{} {}", sign, *declared);
  return fmt::format("{} {}  /* {} */", sign, selector, method.types.value_or("unreadable types"));
}

std::string propertyDeclaration(const Property& property, bool isClassProperty) {
  return declareProperty(property.name, property.attributes,
                         isClassProperty ? PropertyOwner::Class : PropertyOwner::Instance)
      .value_or(fmt::format("@property {}  /* {} */", property.name, property.attributes));
}

void writeProperties(TextWriter& text, const std::vector<Property>& ofInstances, const std::vector<Property>& ofClass) {
  Table table;
  for (const Property& property : ofInstances) table.add({propertyDeclaration(property, false)});
  for (const Property& property : ofClass) table.add({propertyDeclaration(property, true)});
  table.writeSection(text, "Properties");
}

void writeProperties(JsonWriter& json, std::string_view key, const std::vector<Property>& properties) {
  json.objects(key, properties, [&](const Property& property) {
    json.field("name", property.name);
    json.field("attributes", property.attributes);
  });
}

std::string joinNames(const std::vector<std::string_view>& names) {
  std::string text;
  for (const std::string_view name : names) text += (text.empty() ? "" : ", ") + readableName(name);
  return text;
}

void writeNames(JsonWriter& json, std::string_view key, const std::vector<std::string_view>& names) {
  json.values(key, names, readableName);
}

void writeIsa(JsonWriter& json, const Isa& isa, const RetainCount& count) {
  json.field("nonpointer", isa.nonpointer);
  if (isa.classIndex) json.field("class_index", isa.classIndex);
  json.field("has_associated", isa.hasAssociated);
  json.field("weakly_referenced", count.weaklyReferenced);
  json.field("has_cxx_dtor", isa.hasCxxDtor);
  json.field("deallocating", count.deallocating);
  if (!count.count || !count.isExact) json.field("retain_count", std::nullopt);
  if (count.count) json.count(count.isExact ? "retain_count" : "retain_count_at_least", *count.count);
  if (count.unowned) json.count("unowned_count", *count.unowned);
  if (count.weak) json.count("weak_count", *count.weak);
}

void writeTagged(JsonWriter& json, const TaggedPointer& pointer, const std::optional<FoundationValue>& value) {
  json.field("tag", pointer.tag);
  json.field("extended", pointer.extended);
  json.field("payload", decimal(pointer.payload));
  json.field("signed_payload", decimal(pointer.signedPayload));
  if (!value) return json.field("value", std::nullopt);
  if (const auto* integer = std::get_if<int64_t>(&value->value)) json.field("value", fmt::to_string(*integer));
  if (const auto* seconds = std::get_if<double>(&value->value)) json.field("value", *seconds);
  if (const auto* text = std::get_if<std::string>(&value->value)) json.field("value", *text);
  json.field("description", value->description);
}

std::string countFound(uint64_t count, std::string_view what, bool isComplete) {
  if (count == 0) return fmt::format("No {}{}", isComplete ? "" : "readable ", what);
  return (isComplete ? "" : "At least ") + counted(count, what);
}

}  // namespace objc_isa
