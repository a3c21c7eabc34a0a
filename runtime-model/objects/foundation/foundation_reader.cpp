#include "runtime-model/objc/lineage.h"
#include "runtime-model/objects/foundation/reading.h"
#include "runtime-model/objects/readers/reader_table.h"

namespace objc_isa {
namespace {

using foundation::KnownLayout;

class FoundationReader final : public ObjectReader {
public:
  FoundationReader(const Class& cls, const KnownLayout& layout) : ObjectReader(cls), layout_(layout) {}

  bool hasContents() const override { return (layout_.traits & KnownLayout::KeepsIvars) == 0; }

  Result<Summary> summary(Address object) const override {
    Summary summary;
    Holdings unused;
    TRY(layout_.read({runtime(), *this, object, 0, summary, unused}));
    return summary;
  }

  Result<void> addHoldings(Address object, uint64_t limit, Holdings& holdings) const override {
    if (!hasContents()) return ObjectReader::addHoldings(object, limit, holdings);
    Summary unused;
    const auto read = layout_.read({runtime(), *this, object, limit, unused, holdings});
    // Half of a layout that does not fit is worth nothing.
    if (!read) holdings.slotsRead = std::exchange(holdings, {}).slotsRead;
    return read;
  }

  // CFRuntime.c: count:32 | … | custom counting:1 | deallocating:1 | …
  RetainCount retainCount(uint64_t pointer, const Isa& isa) const override {
    RetainCount count = ObjectReader::retainCount(pointer, isa);
    if ((layout_.traits & KnownLayout::CoreFoundation) == 0) return count;
    const auto info = runtime().word(runtime().abi().strip(pointer) + 8, "");
    if (!info || BitField{23, 1}.isSet(*info)) return count;
    if ((*info >> 32) == 0) {
      count.isOverridden.reset();
      count.notes = {"it is never freed, so it has no retain count"};
      return count;
    }
    count.keptByClass(*info >> 32);
    count.deallocating = BitField{22, 1}.isSet(*info);
    return count;
  }

private:
  const KnownLayout& layout_;
};

// Each superclass costs round trips, so only a class whose name suggests such an ancestor is asked.
const KnownLayout* inheritedLayout(const Class& cls) {
  const std::string_view name = cls.ref().name;
  if (cls.isSwift() || !(name.ends_with("Error") || name.ends_with("Exception"))) return nullptr;
  for (const Class& ancestor : Lineage::of(cls, kDeepestInheritance).classes) {
    const KnownLayout* layout = foundation::layoutNamed(ancestor.ref().name);
    if (layout != nullptr && (layout->traits & KnownLayout::Inherited) != 0) return layout;
  }
  return nullptr;
}

}  // namespace

std::unique_ptr<ObjectReader> foundationReaderFor(const Class& cls) {
  if (!cls.runtime().abi().heap.knowsFoundation) return nullptr;
  const KnownLayout* layout = foundation::layoutNamed(cls.ref().name);
  if (layout == nullptr) layout = inheritedLayout(cls);
  return layout != nullptr ? std::make_unique<FoundationReader>(cls, *layout) : nullptr;
}

}  // namespace objc_isa
