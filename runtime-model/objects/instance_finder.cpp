#include "runtime-model/objects/instance_finder.h"

#include <algorithm>

#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/tables/retain_count.h"
#include "runtime-model/objects/shape.h"

namespace objc_isa {
namespace {

constexpr uint32_t kLargestInstance = 1U << 30;

// An indexed isa holds the class's place in objc_indexed_classes.
std::unordered_map<Address, uint64_t> indexedKeys(const Runtime& runtime) {
  std::unordered_map<Address, uint64_t> keys;
  const BitField field = runtime.abi().isa.index;
  Isa isa;
  for (uint32_t index = 1; index <= lowBits(field.width); ++index) {
    isa.classIndex = index;
    const auto cls = runtime.classOf(isa);
    if (!cls) break;
    keys.emplace(*cls, uint64_t{index} << field.shift);
  }
  return keys;
}

// A bit for each of an instance's first quanta that starts with a number, where no class pointer belongs.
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

}  // namespace

InstanceFinder::InstanceFinder(const Runtime& runtime) : wordSize_(runtime.abi().wordSize) {
  const IsaLayout& layout = runtime.abi().isa;
  const bool isAllRaw = layout.form == IsaLayout::Form::Raw;
  const uint64_t addressBits = layout.form == IsaLayout::Form::Packed ? layout.classMask : ~uint64_t{3};
  const std::unordered_map<Address, uint64_t> indexed = indexedKeys(runtime);
  const ClassListing& listing = runtime.classes().inUse();
  if (!listing.faults.empty()) fault_ = listing.faults.front();
  std::vector<KnownIsa> isas;
  uint64_t done = 0;
  for (const ListedClass& listed : listing.classes) {
    if (done++ % 1024 == 0) runtime.process().progress("Reading classes", done, listing.classes.size());
    const auto cls = Class::read(runtime, listed.address);
    if (cls ? !cls->isRealized() : !listed.address) continue;
    // A damaged list entry with a stray bit would pass for the isa of the class that it once was.
    if ((listed.address.value() & ~addressBits) != 0) continue;
    const auto index = static_cast<uint32_t>(classes_.size());
    const bool allowsRaw = cls ? allowsRawIsa(*cls) : isAllRaw;
    classes_.push_back({{listed.address, listed.name}, Address(), 0});
    numericQuanta_.push_back(cls && allowsRaw ? numericQuanta(*cls) : 0);
    if (cls) describe(*cls, classes_.back());

    const uint32_t size = classes_.back().size;
    if (allowsRaw) isas.push_back({listed.address.value(), true, index, size});
    if (!isAllRaw && !layout.index.exists()) isas.push_back({listed.address.value(), false, index, size});
    if (const auto key = indexed.find(listed.address); key != indexed.end())
      isas.push_back({key->second, false, index, size});
  }
  table_.emplace(layout, wordSize_, isas);
  std::ranges::sort(runtimeStructures_, {}, &Range::start);
}

void InstanceFinder::describe(const Class& cls, HeapClass& described) {
  const Runtime& runtime = cls.runtime();
  const auto size = static_cast<uint32_t>(alignUp(std::min(cls.ro().instanceSize, kLargestInstance), wordSize_));
  described = {cls.ref(), cls.superclass(), size};
  lookBack_ = std::clamp(alignUp(size, kMallocQuantum), lookBack_, kLookBack);

  // These link to subclasses and siblings. A root metaclass's sibling is a class.
  const uint64_t rwSize = ClassRwOffsets(runtime.abi()).size;
  runtimeStructures_.push_back({cls.rw().address, rwSize});
  if (const auto meta = cls.isRoot() ? Class::read(runtime, cls.isa()) : cls; meta && meta->isMeta())
    runtimeStructures_.push_back({meta->rw().address, rwSize});
}

// The start of the first that ends past `address`.
Address InstanceFinder::structureFrom(Address address) const {
  const auto structure = std::ranges::upper_bound(runtimeStructures_, address, {}, &Range::end);
  return structure != runtimeStructures_.end() ? structure->start : Address(UINT64_MAX);
}

// Whether a raw isa is better explained as a pointer to the class that something else holds.
bool InstanceFinder::isClassPointer(Position position, Address start, Bytes bytes, size_t offset) const {
  const Address address = start + offset;
  if (address < position.lastEnd) {
    // Where the two cannot both be instances, it is unknown which one is, so neither hides the other.
    const uint64_t quantum = (position.last->instanceSize - (position.lastEnd - address)) / kMallocQuantum;
    if (quantum >= 64 || ((numericQuanta_[position.last->cls] >> quantum) & 1) == 0) return true;
  }
  if (address >= position.structure) return true;
  // A bucket of one of the runtime's sets of classes, between two empty ones.
  const uint64_t empty = lowBits(8 * wordSize_);
  return offset != 0 && loadWord(bytes, offset - wordSize_, wordSize_) == empty &&
         loadWord(bytes, offset + wordSize_, wordSize_) == empty;
}

}  // namespace objc_isa
