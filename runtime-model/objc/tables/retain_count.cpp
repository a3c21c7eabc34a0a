#include "runtime-model/objc/tables/retain_count.h"

#include "runtime-model/objc/dense_map.h"
#include "runtime-model/objc/lineage.h"
#include "runtime-model/objc/tables/side_tables.h"

namespace objc_isa {
namespace {

constexpr uint16_t kCacheRequiresRawIsa = 1U << 13;
constexpr uint32_t kRwRequiresRawIsa = 1U << 15;
constexpr uint32_t kRwHasDefaultRr = 1U << 14;

}  // namespace

bool isBlockClass(std::string_view name) { return name.starts_with("__NS") && name.ends_with("Block__"); }

bool isForeign(const Class& cls) {
  const std::string_view name = cls.ref().name;
  if (isBlockClass(name) || name.starts_with("__NSCF") || name.starts_with("OS_")) return true;
  if (!cls.isSwift()) return false;
  // With no root in sight, it is safer not to trust the runtime's count.
  const Lineage lineage = Lineage::of(cls, kDeepestInheritance);
  return lineage.classes.size() == kDeepestInheritance || lineage.classes.back().ref().name.ends_with("SwiftObject");
}

bool allowsRawIsa(const Class& cls) {
  const Abi& abi = cls.runtime().abi();
  if (abi.isa.form == IsaLayout::Form::Raw || isForeign(cls)) return true;
  if (abi.heap.rawIsaBit != 0) return (cls.header().bits & abi.heap.rawIsaBit) != 0;
  if (!abi.cache.flagsOffset) return (cls.rw().flags & kRwRequiresRawIsa) != 0;
  const auto flags = cls.runtime().process().read<uint16_t>(cls.address() + *abi.cache.flagsOffset, "the class");
  return (flags.valueOr(0) & kCacheRequiresRawIsa) != 0;
}

bool hasDefaultRetainRelease(const Class& cls) {
  const uint64_t bit = cls.runtime().abi().classes.defaultRetainReleaseBit;
  return bit != 0 ? (cls.header().bits & bit) != 0 : (cls.rw().flags & kRwHasDefaultRr) != 0;
}

RetainCount readRetainCount(const Runtime& runtime, uint64_t pointer, const Isa& isa) {
  RetainCount whole = RetainCount::of(isa);
  if (isa.nonpointer && !isa.hasSidetableRc) return whole;
  const auto side = runtime.memo<SideTables>().countOf(runtime.abi().strip(pointer));
  if (!side) {
    whole.notes.push_back("the whole retain count is unavailable: " + explainTableFault(runtime, side.failure()));
    return whole;
  }
  whole.count = isa.inlineCount.value_or(1) + side->count;
  whole.isExact = !side->pinned && (!isa.nonpointer || isa.deallocating.has_value());
  if (isa.nonpointer) return whole;
  whole.weaklyReferenced = side->weaklyReferenced;
  whole.deallocating = side->deallocating;
  return whole;
}

}  // namespace objc_isa
