#include "runtime-model/objects/readers/shape.h"

#include <algorithm>
#include <map>
#include <utility>

#include "runtime-model/objc/lineage.h"
#include "runtime-model/objc/swift_classes.h"

namespace objc_isa {
namespace {

constexpr uint32_t kRoIsArc = 1U << 7;
constexpr uint32_t kRoHasWeakWithoutArc = 1U << 9;

using Owners = std::map<uint32_t, Ownership>;

struct KnownIvar {
  std::string_view className;
  std::string_view ivar;
  Ownership ownership = Ownership::Strong;
};

// Those that real leaks run through, from public class dumps of iOS 14 to 17 and macOS 12 to 26.
constexpr auto kKnownIvars = std::to_array<KnownIvar>({
    {"__NSObserver", "_block"},
    {"__NSObserver", "block"},
    {"__NSObserver", "nc", Ownership::Unretained},
    {"_NSTimerBlockTarget", "_block"},
    {"NSKeyValueObservationInfo", "_observances"},
    {"NSKeyValueObservance", "_observer", Ownership::Unretained},
    {"NSKeyValueObservance", "_property"},
    {"__NSArrayReversed", "_array"},
    {"__NSOrderedSetReversed", "_orderedSet"},
    {"__NSOrderedSetArrayProxy", "_orderedSet"},
    {"__NSOrderedSetSetProxy", "_orderedSet"},
    {"NSSharedKeyDictionary", "_sideDic"},
    {"NSSubrangeData", "_data"},
    {"NSError", "_userInfo"},
    {"NSException", "userInfo"},
    {"UIViewController", "_childViewControllers"},
    {"UIViewController", "_view"},
    {"UIViewController", "_parentViewController", Ownership::Unretained},
    {"NSView", "_subviews"},
    {"NSWindow", "_contentView"},
});

// T@"NSString",C,N,V_name
bool retainsIn(const Property& property, std::string_view ivar) {
  const std::string_view attributes = property.attributes;
  const size_t backing = attributes.rfind(",V");
  const auto has = [&](std::string_view part) { return attributes.find(part) != std::string_view::npos; };
  // A read-only property has no setter to keep its word.
  return backing != std::string_view::npos && attributes.substr(backing + 2) == ivar && (has(",&,") || has(",C,")) &&
         !has(",R,");
}

// Whether an ivar that the compiler does not manage, as in Apple's frameworks, holds its object. A property of the
// class's own that retains or copies makes it strong. An `assign` says nothing: the class may retain it by hand.
Ownership unmanagedOwnership(std::string_view className, std::string_view ivar, std::span<const Property> properties) {
  for (const KnownIvar& known : kKnownIvars) {
    if (known.className == className && known.ivar == ivar) return known.ownership;
  }
  const bool isRetained = std::ranges::any_of(properties, [&](const Property& each) { return retainsIn(each, ivar); });
  return isRetained ? Ownership::Strong : Ownership::Unknown;
}

Result<void> addLayout(const Class& cls, uint64_t slide, Address layout, Ownership ownership, Owners& owners) {
  if (!layout) return {};
  const unsigned wordSize = cls.runtime().abi().wordSize;
  const uint64_t start = alignUp(cls.ro().instanceStart + slide, wordSize);
  for (const uint64_t word : ivarLayoutWords(TRY(cls.runtime().process().string(layout, "an ivar layout")))) {
    const uint64_t offset = start + (word * wordSize);
    if (offset < cls.ro().instanceSize + slide) owners[static_cast<uint32_t>(offset)] = ownership;
  }
  return {};
}

// As _class_lookUpIvar decides it.
Result<void> addManaged(const Class& cls, uint64_t slide, Owners& owners) {
  if ((cls.ro().flags & (kRoIsArc | kRoHasWeakWithoutArc)) == 0) return {};
  TRY(addLayout(cls, slide, cls.ro().weakIvarLayout, Ownership::Weak, owners));
  return addLayout(cls, slide, cls.ro().ivarLayout, Ownership::Strong, owners);
}

// The ivars that may hold an object, but that neither layout names.
void addUnmanaged(const Class& cls, std::span<const Ivar> ivars, bool isArc, Owners& owners) {
  const unsigned wordSize = cls.runtime().abi().wordSize;
  std::optional<std::vector<Property>> properties;
  for (const Ivar& ivar : ivars) {
    const bool mayBeObject = ivar.type.empty() && ivar.size == wordSize && ivar.offset % wordSize == 0;
    if (mayBeObject) owners.try_emplace(ivar.offset, Ownership::Unknown);
    if (!ivar.type.starts_with('@') || owners.contains(ivar.offset)) continue;
    if (!isArc && !properties) properties = propertiesOf(cls).rows;
    owners[ivar.offset] = isArc ? Ownership::Unretained : unmanagedOwnership(cls.ref().name, ivar.name, *properties);
  }
}

bool mayHidePointer(const Ivar& ivar, unsigned wordSize) {
  return ivar.size >= wordSize && ivar.type != "d" && ivar.type != "#" && ivar.type != ":" &&
         !ivar.type.starts_with('b');
}

void addUntyped(Shape& shape, unsigned wordSize, uint64_t instanceSize) {
  const auto add = [&](uint64_t start, uint64_t end) {
    auto& stretches = shape.untyped;
    if (start >= end) return;
    if (stretches.empty() || stretches.back().first + stretches.back().second != start)
      stretches.emplace_back(start, 0);
    stretches.back().second += static_cast<uint32_t>(end - start);
  };
  for (const auto& [ivar, owner] : shape.ivars) {
    if (!mayHidePointer(ivar, wordSize)) continue;
    uint64_t start = alignUp(ivar.offset, wordSize);
    const uint64_t end = std::min(uint64_t{ivar.offset} + ivar.size, instanceSize);
    for (auto slot = std::ranges::lower_bound(shape.slots, start, {}, &ObjectSlot::offset);
         slot != shape.slots.end() && slot->offset < end; ++slot)
      add(std::exchange(start, slot->offset + wordSize), slot->offset);
    add(start, end);
  }
}

}  // namespace

Shape Shape::of(const Class& cls) {
  const unsigned wordSize = cls.runtime().abi().wordSize;
  const Lineage lineage = Lineage::of(cls, kDeepestInheritance);
  Shape shape;
  shape.fault = lineage.fault;
  Owners owners;
  for (size_t depth = lineage.classes.size(); depth-- != 0;) {
    const Class& each = lineage.classes[depth];
    if (wordSize == 8 && cls.runtime().swiftClasses().typeOf(each).valueOr(nullptr) != nullptr) continue;
    const InstanceLayout layout = layoutOf(each);
    const std::optional<Fault> unmanaged = addManaged(each, layout.slide, owners).failureIfAny();
    for (const auto& fault : {layout.ivars.fault, layout.unsettled, unmanaged}) {
      if (fault) shape.fault = fault;
    }
    const bool isArc = (each.ro().flags & kRoIsArc) != 0 && !unmanaged && !each.isSwift();
    for (const Ivar& ivar : layout.ivars.rows) shape.ivars.push_back({ivar, each.ref()});
    addUnmanaged(each, layout.ivars.rows, isArc, owners);
  }
  for (const auto& [offset, ownership] : owners) shape.slots.push_back({offset, ownership});
  addUntyped(shape, wordSize, cls.ro().instanceSize);
  return shape;
}

const ObjectSlot* Shape::slotAt(uint64_t offset) const {
  const auto slot = std::ranges::lower_bound(slots, offset, {}, &ObjectSlot::offset);
  return slot != slots.end() && slot->offset == offset ? &*slot : nullptr;
}

std::string Shape::nameAt(uint64_t offset) const {
  const auto after =
      std::ranges::upper_bound(ivars, offset, {}, [](const PlacedIvar& each) { return uint64_t{each.ivar.offset}; });
  const auto placed = std::find_if(std::reverse_iterator(after), ivars.rend(),
                                   [](const PlacedIvar& each) { return each.ivar.size != 0; });
  if (placed != ivars.rend() && offset - placed->ivar.offset < placed->ivar.size) {
    const Ivar& ivar = placed->ivar;
    return offset == ivar.offset ? std::string(ivar.name) : fmt::format("{}+{}", ivar.name, offset - ivar.offset);
  }
  return fmt::format("+{}", offset);
}

}  // namespace objc_isa
