#include "runtime-model/analysis/heap/references.h"

#include <algorithm>

#include "runtime-model/objc/dense_map.h"
#include "runtime-model/objects/global_names.h"
#include "runtime-model/objects/identity.h"

namespace objc_isa {
namespace {

// Damaged counts can make every collection span the heap. Each word of it may be read eight times, or this many.
constexpr uint64_t kFewestSlots = uint64_t{1} << 22;

HeapLink::Kind linkKindOf(Reference::Kind kind) {
  switch (kind) {
  case Reference::Kind::Ivar: return HeapLink::Kind::Ivar;
  case Reference::Kind::Capture:
  case Reference::Kind::BlockVariable: return HeapLink::Kind::Block;
  case Reference::Kind::Association: return HeapLink::Kind::Association;
  default: return HeapLink::Kind::Collection;
  }
}

Reference referenceOf(const Association& association) {
  return {Reference::Kind::Association, association.isStrong() ? Ownership::Strong : Ownership::Unretained,
          association.slot, association.value, association.key.value()};
}

std::string nameAssociation(const Runtime& runtime, const Reference& reference) {
  return "association " + nameAssociationKey(runtime, Address(reference.position));
}

}  // namespace

References::References(const Heap& heap)
    : heap_(heap), associations_(allAssociations(heap.runtime)), readers_(heap.classes().size()) {}

const ObjectReader* References::readerOf(const Instance& instance) {
  const ObjectReader*& reader = readers_[instance.cls];
  if (reader != nullptr) return reader;
  const auto cls = Class::read(heap_.runtime, heap_.classOf(instance).ref.address);
  if (!cls && !fault_) fault_ = cls.failure();
  return reader = cls ? &readerFor(*cls) : nullptr;
}

const std::vector<Reference>& References::of(const Instance& instance, Reading reading) {
  holdings_.clear();
  const bool isSpent = reading == Reading::First && slotsRead_ > std::max(heap_.sweep().swept().bytes, kFewestSlots);
  if (const ObjectReader* reader = readerOf(instance)) {
    if (isSpent && reader->hasContents())
      fault_ = Fault::unsupported(instance.address, "the collection", "is past the limit on slots that are read");
    const auto read = reader->addHoldings(instance.address, isSpent ? 0 : UINT64_MAX, holdings_);
    if (!fault_) fault_ = read.failureIfAny();
  }
  if (reading == Reading::First) slotsRead_ += holdings_.slotsRead;
  for (const Association& each : std::ranges::equal_range(associations(), instance.address, {}, &Association::owner))
    holdings_.references.push_back(referenceOf(each));
  return holdings_.references;
}

HeapLink References::link(const Instance& holder, const Reference& reference) {
  const Runtime& runtime = heap_.runtime;
  const ObjectReader* reader = readerOf(holder);
  std::string name = reference.kind == Reference::Kind::Association ? nameAssociation(runtime, reference)
                     : reader != nullptr                            ? reader->nameOf(holder.address, reference)
                                                                    : fmt::format("+{}", reference.position);
  return {linkKindOf(reference.kind),
          reference.ownership,
          reference.slot,
          holder.address,
          heap_.classOf(holder).ref,
          std::move(name),
          runtime.abi().strip(reference.word)};
}

HeapLink References::link(const Association& association) const {
  const Runtime& runtime = heap_.runtime;
  const Reference reference = referenceOf(association);
  const Identity owner = identify(runtime, association.owner.value());
  return {HeapLink::Kind::Association,
          reference.ownership,
          association.slot,
          association.owner,
          owner.cls ? std::optional(owner.cls->ref()) : std::nullopt,
          nameAssociation(runtime, reference),
          runtime.abi().strip(association.value)};
}

std::vector<std::string> References::gaps() const {
  std::vector<std::string> gaps = gapsIn(heap_);
  if (associations_.fault)
    gaps.push_back("associations are unavailable: " + explainTableFault(heap_.runtime, *associations_.fault));
  if (fault_) gaps.push_back("some references may be missed: " + heap_.runtime.process().explain(*fault_));
  return gaps;
}

}  // namespace objc_isa
