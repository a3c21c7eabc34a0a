#include "runtime-model/objects/heap_classes.h"

#include <algorithm>

#include "decoder/malloc/malloc_marks.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/tables/retain_count.h"
#include "runtime-model/objects/readers/shape.h"
#include "runtime-model/swift/counts.h"

namespace objc_isa {
namespace {

constexpr uint32_t kLargestInstance = 1U << 30;

uint64_t numericQuanta(const Class& cls) {
  uint64_t quanta = 0;
  for (const auto& [ivar, owner] : Shape::of(cls).ivars) {
    const bool isNumber =
        ivar.type.size() == 1 && std::string_view("cCsSiIlLqQfdB").find(ivar.type) != std::string::npos;
    const uint64_t quantum = ivar.offset / kMallocQuantum;
    if (isNumber && ivar.offset % kMallocQuantum == 0 && quantum < 64) quanta |= uint64_t{1} << quantum;
  }
  return quanta;
}

void addHeapClass(const Class& cls, ClassRef ref, HeapClasses& all) {
  const Runtime& runtime = cls.runtime();
  const uint64_t size = alignUp(std::min(cls.ro().instanceSize, kLargestInstance), runtime.abi().wordSize);
  const bool isSwifts = swift::hasCountWord(cls);
  const bool allowsRaw = mayHaveRawIsa(cls);
  all.classes.push_back({ref, cls.superclass(), static_cast<uint32_t>(size), allowsRaw,
                         allowsRaw && !isSwifts ? numericQuanta(cls) : 0, isSwifts, isBlockClass(ref.name)});
  if (!cls.isRealized()) return;

  // These link to subclasses and siblings. A root metaclass's sibling is a class.
  const uint64_t rwSize = ClassRwOffsets(runtime.abi()).size;
  all.runtimeStructures.push_back({cls.rw().address, rwSize});
  if (const auto meta = cls.isRoot() ? Class::read(runtime, cls.isa()) : cls; meta && meta->isMeta())
    all.runtimeStructures.push_back({meta->rw().address, rwSize});
}

}  // namespace

bool mayHaveRawIsa(const Class& cls) { return allowsRawIsa(cls) || swift::hasCountWord(cls); }

HeapClasses HeapClasses::of(const Runtime& runtime) {
  const IsaLayout& layout = runtime.abi().isa;
  const uint64_t addressBits = layout.form == IsaLayout::Form::Packed ? layout.classMask : ~uint64_t{3};
  const ClassListing& listing = runtime.classes().inUse();
  HeapClasses all;
  all.classes.reserve(listing.classes.size());
  if (!listing.faults.empty()) all.fault = listing.faults.front();
  uint64_t done = 0;
  for (const ListedClass& listed : listing.classes) {
    if (done++ % 1024 == 0) runtime.process().progress("Reading classes", done, listing.classes.size());
    // A damaged list entry with a stray bit would pass for the isa of the class that it once was.
    if (!listed.address || (listed.address.value() & ~addressBits) != 0) continue;
    const auto cls = listed.read(runtime);
    // Swift makes instances without a word to libobjc.
    if (cls && (cls->isRealized() || (cls->isSwift() && !cls->awaitsSwift())))
      addHeapClass(*cls, listed.kept != nullptr ? ClassRef{listed.address, listed.name, cls->isMeta()} : cls->ref(),
                   all);
    if (!cls) all.classes.push_back({{listed.address, listed.name}, Address(), 0, layout.form == IsaLayout::Form::Raw});
  }
  std::ranges::sort(all.runtimeStructures, {}, &Range::start);
  return all;
}

}  // namespace objc_isa
