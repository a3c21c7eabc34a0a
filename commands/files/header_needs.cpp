#include "commands/files/header_needs.h"

#include <algorithm>
#include <array>

#include "decoder/objc/declaration.h"

namespace objc_isa {
namespace {

// Where Apple's SDK is at hand, it defines these itself.
bool isSdkTag(std::string_view tag) {
  constexpr std::array<std::string_view, 9> kPrefixes{"CG", "NS", "_NS", "UI", "CA", "CM", "CL", "_opaque_", "os_"};
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return tag.starts_with(prefix); });
}

}  // namespace

bool isIdentifier(std::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](unsigned char letter) {
    return letter == '_' || letter == '$' || letter >= 0x80 || (letter >= '0' && letter <= '9') ||
           ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z');
  });
}

void HeaderNeeds::require(std::string line) {
  const auto [entry, isNew] = written_.insert(std::move(line));
  if (!isNew) return;
  text_.write(*entry);
  text_.endLine();
}

void HeaderNeeds::writeGuarded(std::string_view guard, std::string_view condition, std::string_view declaration) {
  text_.line("#if !defined({}){}", guard, condition);
  text_.line("#define {}", guard);
  text_.line("{}", declaration);
  text_.line("#endif");
}

void HeaderNeeds::requireStandIn(std::string_view cls) {
  const std::string guard = fmt::format("OBJC_ISA_CLASS_{}", cls);
  if (isIdentifier(cls) && written_.insert(guard).second)
    writeGuarded(guard, "", fmt::format("__attribute__((objc_root_class)) @interface {} @end  // A stand-in.", cls));
}

// "NSView<A><B>"
void HeaderNeeds::requireNames(std::string_view names) {
  for (std::string_view keyword = "@class "; !names.empty(); keyword = "@protocol ") {
    const std::string_view name = names.substr(0, names.find_first_of("<>"));
    if (isIdentifier(name)) require(std::string(keyword).append(name).append(";"));
    names.remove_prefix(std::min(name.size() + 1, names.size()));
  }
}

// NOLINTBEGIN(misc-no-recursion): the parser bounds the depth.
bool isPlainC(const Type& type, bool isBehindPointer) {
  if ((type.kind == Type::Kind::Struct || type.kind == Type::Kind::Union) && type.isTagged()) {
    if (!isIdentifier(type.name) || isBehindPointer) return isIdentifier(type.name);
  }
  return std::ranges::all_of(type.parts,
                             [&](const Type& part) { return isPlainC(part, type.kind == Type::Kind::Pointer); });
}

void HeaderNeeds::requireType(const Type& type, bool isBehindPointer) {
  if (type.kind == Type::Kind::Object) return requireNames(type.name);
  if (type.kind == Type::Kind::Struct || type.kind == Type::Kind::Union) return requireRecord(type, isBehindPointer);
  // An array's elements must be complete even behind a pointer.
  for (const Type& part : type.parts) requireType(part, type.kind == Type::Kind::Pointer);
}

void HeaderNeeds::requireRecord(const Type& record, bool isBehindPointer) {
  if (record.isTagged() && isBehindPointer && (record.parts.empty() || !isPlainC(record)))
    return require(fmt::format("{} {};", record.keyword(), record.name));
  const std::string guard = fmt::format("OBJC_ISA_STRUCT_{}", record.name);
  if (record.isTagged() && !written_.insert(guard).second) return;
  for (const Type& member : record.parts) requireType(member);
  if (record.isTagged())
    writeGuarded(guard, isSdkTag(record.name) ? " && !defined(FOUNDATION_EXPORT)" : "", defineRecord(record) + ";");
}
// NOLINTEND(misc-no-recursion)

}  // namespace objc_isa
