#include "runtime-model/analysis/dispatch/swift_members.h"

#include "runtime-model/objc/lineage.h"
#include "runtime-model/objc/swift_classes.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {
namespace {

constexpr uint32_t kLargestSwiftClass = 1U << 16;

// Objective-C would call `title` by title or setTitle:, and `load(page:)` by loadWithPage: or load:.
bool isSelectorFor(std::string_view selector, std::string_view member) {
  const std::string_view name = member.substr(0, member.find_first_of("(<."));
  if (name.empty()) return false;
  if (member.find('(') == std::string_view::npos)
    return selector == name ||
           selector == fmt::format("set{:c}{}:", std::toupper(static_cast<uint8_t>(name[0])), name.substr(1));
  const std::string_view first = selector.substr(0, selector.find(':'));
  return first.substr(0, first.find("With", name.size())) == name;
}

// A method that can be overridden is among the words of the class's metadata, whose extent is at +56.
std::optional<std::string> overridableMember(const Class& cls, std::string_view selector) {
  const Runtime& runtime = cls.runtime();
  const auto extent = runtime.record(cls.address() + runtime.abi().words(5) + 16, 8, "");
  const uint32_t size = extent ? std::min(extent->u32(0) - extent->u32(4), kLargestSwiftClass) : 0;
  for (uint64_t offset = runtime.abi().words(7) + 24; offset < size; offset += runtime.abi().wordSize) {
    const Address code = runtime.pointer(cls.address() + offset, "").valueOr({});
    const Image* image = runtime.process().imageContaining(code);
    const std::string name = image != nullptr ? readableSymbol(runtime.symbols().nameAt(*image, code)) : "";
    const size_t end = name.find('(') != std::string::npos ? name.find('(') : name.rfind(".getter");
    if (end == std::string::npos || name.find(' ') != std::string::npos) continue;
    if (isSelectorFor(selector, std::string_view(name).substr(name.rfind('.', end - 1) + 1)))
      return name[end] == '(' ? name : name.substr(0, end);
  }
  return std::nullopt;
}

std::optional<std::string> storedProperty(const Class& cls, std::string_view selector) {
  for (const Class& owner : Lineage::of(cls, kDeepestInheritance).classes) {
    if (!owner.isSwift()) continue;
    for (const Ivar& ivar : layoutOf(owner).ivars.rows) {
      const std::string_view name = swift::propertyName(ivar.name);
      if (isSelectorFor(selector, name)) return fmt::format("{}.{}", owner.ref().label(), name);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> whyHiddenFromObjc(const Class& cls, std::string_view selector) {
  if (!cls.isSwift()) return std::nullopt;
  auto member = storedProperty(cls, selector);
  if (!member && !cls.awaitsSwift()) member = overridableMember(cls, selector);
  if (!member) return fmt::format("{} is a Swift class, and only its @objc members have selectors", cls.ref().label());
  return fmt::format("{} exists in Swift, but has no such selector: Objective-C sees only members marked @objc",
                     *member);
}

}  // namespace objc_isa
