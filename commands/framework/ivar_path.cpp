#include "commands/framework/ivar_path.h"

#include <algorithm>
#include <cctype>

#include "commands/framework/operands.h"
#include "runtime-model/objc/lineage.h"
#include "runtime-model/objc/members.h"
#include "runtime-model/objects/identity.h"
#include "runtime-model/objects/readers/object_reader.h"

namespace objc_isa {
namespace {

bool isIvarName(std::string_view name) {
  const auto isLetter = [](unsigned char each) {
    return std::isalnum(each) != 0 || each == '_' || each == '$' || each >= 0x80;
  };
  return !name.empty() && (name.front() < '0' || name.front() > '9') && std::ranges::all_of(name, isLetter);
}

// Empty for a property that has none, and absent if there is no such property.
std::optional<std::string_view> backingIvarOf(const Class& cls, std::string_view name) {
  std::optional<std::string_view> found;
  for (const Class& each : Lineage::of(cls, kDeepestInheritance).classes) {
    for (const Property& property : propertiesOf(each).rows) {
      if (property.name != name) continue;
      if (const size_t at = property.attributes.rfind(",V"); at != std::string_view::npos)
        return property.attributes.substr(at + 2);
      found = "";
    }
  }
  return found;
}

// A subclass's hides its superclass's.
const Field* fieldNamed(const Fields& fields, std::string_view name) {
  const Field* found = nullptr;
  for (const Field& field : fields.rows) {
    if (field.name == name && (found == nullptr || field.offset > found->offset)) found = &field;
  }
  return found;
}

OrError<uint64_t> pointerInField(const Identity& object, const Field& field) {
  if (!field.value) return Error::notFound("{} cannot be read", field.name);
  switch (field.value->kind) {
  // A root class declares its isa as an ivar, but it is no plain pointer.
  case TypedValue::Kind::Class: return field.offset == 0 ? object.classAddress.value() : field.value->bits;
  case TypedValue::Kind::Object:
  case TypedValue::Kind::Selector:
  case TypedValue::Kind::CString:
  case TypedValue::Kind::Pointer: return field.value->bits;
  // Swift's: an empty optional, or a reference that cannot be followed.
  case TypedValue::Kind::Case:
  case TypedValue::Kind::Opaque:
    if (field.value->description == "nil") return uint64_t{0};
    if (field.value->description.empty()) break;
    return Error::notFound("{} leads to no object ({})", field.name, field.value->description);
  default: break;
  }
  return Error::notFound("{} is not an object: its type is {}", field.name,
                         field.declaredType.empty() ? "unknown" : field.declaredType);
}

OrError<uint64_t> ivarOf(const Identity& object, std::string_view owner, std::string_view name) {
  if (object.kind != ObjectKind::Instance || !object.cls) {
    return Error::notFound("{} is {}{}{}", owner, describe(object), object.reason.empty() ? "" : ": ", object.reason);
  }
  const Fields fields = readerFor(*object.cls).fields(object.address);
  if (const Field* field = fieldNamed(fields, name)) return pointerInField(object, *field);
  const auto backing = backingIvarOf(*object.cls, name);
  if (const Field* field = backing && !backing->empty() ? fieldNamed(fields, *backing) : nullptr)
    return pointerInField(object, *field);

  std::vector<std::string_view> names;
  names.reserve(fields.rows.size());
  for (const Field& field : fields.rows) names.push_back(field.name);
  const std::string lack = backing ? fmt::format("no ivar behind its property {}, and a getter is never called", name)
                                   : notFoundAmong("ivar", name, names).message;
  return Error::notFound("{} is {}, which has {}{}", owner, describe(object), lack,
                         fields.notes.empty() ? "" : fmt::format(" ({})", fields.notes.front()));
}

}  // namespace

std::vector<size_t> ivarStepsIn(std::string_view operand) {
  constexpr size_t kMostSteps = 64;
  std::vector<size_t> steps;
  while (steps.size() < kMostSteps) {
    size_t at = operand.find_last_of(".>");
    if (at == std::string_view::npos || at == 0 || !isIvarName(operand.substr(at + 1))) break;
    if (operand[at] == '>') {
      if (operand[at - 1] != '-') break;
      --at;
    }
    steps.push_back(at);
    operand = operand.substr(0, at);
  }
  return steps;
}

OrError<uint64_t> followIvars(const Runtime& runtime, uint64_t word, std::string_view operand, size_t start) {
  while (start < operand.size()) {
    const size_t name = start + (operand[start] == '.' ? 1 : 2);
    const size_t end = std::min(operand.find_first_of(".-", name), operand.size());
    const auto next = ivarOf(identify(runtime, word), operand.substr(0, start), operand.substr(name, end - name));
    if (!next) return Error::notFound("cannot follow {}: {}", operand.substr(0, end), next.failure().message);
    word = *next;
    start = end;
  }
  return word;
}

}  // namespace objc_isa
