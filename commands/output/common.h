// The things that several commands show, shown the same way by each.
#pragma once

#include "commands/output/reply.h"
#include "runtime-model/analysis/verify/verify.h"
#include "runtime-model/objc/members.h"
#include "runtime-model/objc/tables/retain_count.h"
#include "runtime-model/objects/identity.h"

namespace objc_isa {

// The readable name, or null.
void nameField(JsonWriter& json, std::string_view key, std::string_view name);
// name, address, meta
void classFields(JsonWriter& json, const ClassRef& cls);
// An object of those, or null.
void classField(JsonWriter& json, std::string_view key, const std::optional<ClassRef>& cls);
void imageField(JsonWriter& json, const Image* image);
// Null for a class of a library that is not among the files.
std::optional<Address> knownAddress(const Process& process, Address address);
std::string_view imageName(const Image* image);
// Of a class or a protocol: its image's name, or "made at run time".
std::string_view originName(const Image* image);

std::string_view nameOf(ObjectKind kind);
std::string yesOrNo(std::optional<bool> answer);

// "weak parent: Node?". Empty unless Swift recorded its type.
std::string swiftDeclaration(const Ivar& ivar);
void writeIvarDeclaration(JsonWriter& json, const Ivar& ivar);

// As a header would declare them; the raw encoding where it does not parse.
std::string methodDeclaration(char sign, const Method& method);
std::string propertyDeclaration(const Property& property, bool isClassProperty);
void writeProperties(TextWriter& text, const std::vector<Property>& ofInstances, const std::vector<Property>& ofClass);
void writeProperties(JsonWriter& json, std::string_view key, const std::vector<Property>& properties);
std::string joinNames(const std::vector<std::string_view>& names);
void writeNames(JsonWriter& json, std::string_view key, const std::vector<std::string_view>& names);

// nonpointer, the flags and the count
void writeIsa(JsonWriter& json, const Isa& isa, const RetainCount& count);
void writeTagged(JsonWriter& json, const TaggedPointer& pointer, const std::optional<FoundationValue>& value);

// For a headline: "3 methods", "At least 3 methods", "No method" or "No readable method".
std::string countFound(uint64_t count, std::string_view what, bool isComplete);

}  // namespace objc_isa
