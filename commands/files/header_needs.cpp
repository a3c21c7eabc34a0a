#include "commands/files/header_needs.h"

#include <algorithm>
#include <array>

#include "commands/files/source_names.h"
#include "decoder/objc/declaration.h"

namespace objc_isa {
namespace {

// Where Apple's SDK is at hand, it defines these itself. Empty for any other struct.
std::string_view frameworkDefining(std::string_view tag) {
  constexpr auto kPrefixes = std::to_array<std::pair<std::string_view, std::string_view>>({{"CG", "CoreGraphics"},
                                                                                           {"NSDirectional", "UIKit"},
                                                                                           {"NS", "Foundation"},
                                                                                           {"_NS", "Foundation"},
                                                                                           {"UI", "UIKit"},
                                                                                           {"CA", "QuartzCore"},
                                                                                           {"CM", "CoreMedia"},
                                                                                           {"CL", "CoreLocation"},
                                                                                           {"_opaque_", "Foundation"},
                                                                                           {"os_", "Foundation"}});
  const auto found = std::ranges::find_if(kPrefixes, [&](const auto& row) { return tag.starts_with(row.first); });
  return found == kPrefixes.end() ? "" : found->second;
}

}  // namespace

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

void HeaderNeeds::importIfPresent(std::string_view framework) {
  if (!written_.emplace(framework).second) return;
  text_.line("#if __has_include(<{0}/{0}.h>)", framework);
  text_.line("#import <{0}/{0}.h>", framework);
  text_.line("#endif");
}

void HeaderNeeds::requireStandIn(std::string_view cls) {
  const std::string guard = fmt::format("OBJC_ISA_CLASS_{}", cls);
  if (written_.insert(guard).second)
    writeGuarded(guard, "", fmt::format("__attribute__((objc_root_class)) @interface {} @end  // A stand-in.", cls));
}

// "NSView<A><B>"
void HeaderNeeds::requireNames(std::string_view names) {
  for (std::string_view keyword = "@class "; !names.empty(); keyword = "@protocol ") {
    const std::string_view name = names.substr(0, names.find_first_of("<>"));
    if (!name.empty()) require(std::string(keyword).append(name).append(";"));
    names.remove_prefix(std::min(name.size() + 1, names.size()));
  }
}

// NOLINTBEGIN(misc-no-recursion): the parser bounds the depth.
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
  if (!record.isTagged()) return;
  // The SDK comes first, or a later import of it would define the struct again.
  const std::string_view framework = frameworkDefining(record.name);
  if (!framework.empty()) {
    importIfPresent("Foundation");
    importIfPresent(framework);
  }
  writeGuarded(guard, framework.empty() ? "" : " && !defined(FOUNDATION_EXPORT)", defineRecord(record) + ";");
}
// NOLINTEND(misc-no-recursion)

}  // namespace objc_isa
