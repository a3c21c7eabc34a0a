#include "runtime-model/analysis/heap/references.h"

#include <algorithm>

#include "runtime-model/objc/dense_map.h"
#include "runtime-model/objc/tables/side_tables.h"
#include "runtime-model/objects/liveness.h"
#include "runtime-model/objects/observers.h"

namespace objc_isa {
namespace {

// Damaged counts can make every collection span the heap. Each word of it may be read eight times, and this many more.
constexpr uint64_t kFewestSlots = uint64_t{1} << 22;
constexpr size_t kMostFaultsNoted = 4;

HeapLink::Kind linkKindOf(Reference::Kind kind) {
  switch (kind) {
  case Reference::Kind::Word:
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

std::string nameAssociation(const Runtime& runtime, Address key) {
  return "association " + nameAssociationKey(runtime, key);
}

}  // namespace

References::References(const Heap& heap)
    : heap_(heap), associations_(allAssociations(heap.runtime)), readers_(heap.classes().size()) {
  slotsLeft_ = kFewestSlots;
  for (const Range range : heap.map().heap) slotsLeft_ += range.size;
}

const std::vector<Address>& References::weakVariables() {
  if (!weakVariables_) weakVariables_ = runtime().memo<SideTables>().allWeakVariables();
  return weakVariables_->rows;
}

bool References::hasContents(const HeapClass& cls) const {
  const auto read = Class::read(runtime(), cls.ref.address);
  return read && (read->isSwift() || readerFor(*read).hasContents());
}

void References::note(const Fault& fault) {
  const auto isAlike = [&](const Fault& other) { return other.kind == fault.kind && other.problem == fault.problem; };
  if (faults_.size() < kMostFaultsNoted && std::ranges::none_of(faults_, isAlike)) faults_.push_back(fault);
}

const ObjectReader* References::readerOf(const HeapBlock& block) {
  if (!block.isInstance()) return nullptr;
  const ObjectReader*& reader = readers_[block.cls];
  if (reader != nullptr) return reader;
  const auto cls = Class::read(runtime(), heap_.classOf(block).ref.address);
  if (!cls) note(cls.failure());
  return reader = cls ? &readerFor(*cls) : nullptr;
}

const Holdings& References::of(const HeapBlock& block, Reading reading) {
  holdings_.clear();
  const bool isSpent = reading == Reading::First && slotsLeft_ == 0;
  isSpent_ |= isSpent;
  uint64_t accounted = 0;
  if (const ObjectReader* reader = readerOf(block)) {
    const auto read = reader->addHoldings(block.address, isSpent ? 0 : UINT64_MAX, holdings_);
    accounted = read ? heap_.classOf(block).size : 0;
    if (!read) note(read.failure());
    for (const Range range : holdings_.explained) {
      if (read && range.start - block.address <= accounted)
        accounted = std::max(accounted, range.end() - block.address);
    }
  }
  if (accounted < block.size()) holdings_.opaque.push_back({block.address + accounted, block.size() - accounted});
  if (isSpent) holdings_.opaque.clear();
  for (const Range range : holdings_.opaque) holdings_.slotsRead += range.size / runtime().abi().wordSize;
  if (reading == Reading::First) slotsLeft_ -= std::min(slotsLeft_, holdings_.slotsRead);

  if (associations().empty()) return holdings_;
  for (const Association& each : std::ranges::equal_range(associations(), block.address, {}, &Association::owner))
    holdings_.references.push_back(referenceOf(each));
  return holdings_;
}

Address References::codeOf(const HeapBlock& block) {
  const ObjectReader* reader = readerOf(block);
  return reader != nullptr && reader->hasContents() ? reader->summary(block.address).valueOr({}).code : Address();
}

std::string References::label(const HeapBlock& block) {
  if (const ObjectReader* reader = readerOf(block)) return reader->label(block.address);
  if (block.kind != HeapBlock::Kind::Buffer) return heap_.classOf(block).ref.label();
  const Allocation known = blockAt(runtime(), block.address, Marks::Ignored);
  return known.state == Allocation::State::InUse ? fmt::format("{}-byte buffer", known.range.size) : "untyped memory";
}

HeapLink References::link(const HeapBlock& holder, const Reference& reference, Address target) {
  const ObjectReader* reader = readerOf(holder);
  const bool isBuffer = holder.kind == HeapBlock::Kind::Buffer;
  HeapLink link{isBuffer ? HeapLink::Kind::Buffer : linkKindOf(reference.kind),
                reference.ownership,
                reference.slot,
                holder.address,
                isBuffer ? std::nullopt : std::optional(heap_.classOf(holder).ref),
                label(holder),
                fmt::format("+{}", reference.position),
                target,
                addressInWord(runtime().abi(), reference.word) - target};
  link.code = reference.closure ? reference.closure : codeOf(holder);
  if (reference.kind == Reference::Kind::Association) {
    link.name = nameAssociation(runtime(), Address(reference.position));
  } else if (reader != nullptr) {
    link.name = reader->nameOf(holder.address, reference);
  }
  return link;
}

HeapLink References::link(const Association& association) const {
  HeapLink link = HeapLink::root(HeapLink::Kind::Association, referenceOf(association).ownership, association.slot,
                                 nameAssociation(runtime(), association.key), runtime().abi().strip(association.value));
  link.holder = association.owner;
  const Identity owner = identify(runtime(), association.owner.value());
  if (owner.cls) link.holderClass = owner.cls->ref();
  link.holderLabel = owner.kind == ObjectKind::Instance ? owner.cls->ref().label() : describe(owner);
  return link;
}

std::vector<std::string> References::gaps() const {
  std::vector<std::string> gaps = gapsIn(heap_);
  if (associations_.fault)
    gaps.push_back("associations are unavailable: " + explainTableFault(runtime(), *associations_.fault));
  if (weakVariables_ && weakVariables_->fault)
    gaps.push_back("weak variables cannot be told apart: " + explainTableFault(runtime(), *weakVariables_->fault));
  if (isSpent_)
    gaps.emplace_back("some references may be missed: the collections are past the limit on slots that are read");
  for (const Fault& fault : faults_)
    gaps.push_back("some references have unknown ownership or may be missed: " + runtime().process().explain(fault));
  return gaps;
}

}  // namespace objc_isa
