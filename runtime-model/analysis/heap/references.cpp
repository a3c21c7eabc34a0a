#include "runtime-model/analysis/heap/references.h"

#include <algorithm>

#include "runtime-model/objc/dense_map.h"
#include "runtime-model/objc/selectors.h"
#include "runtime-model/objects/identity.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {
namespace {

// A symbol has no size, so a word further on than this is not put down to it.
constexpr uint64_t kGlobalReach = 64;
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

}  // namespace

std::string nameGlobal(const Runtime& runtime, Address address) {
  const Image* image = runtime.process().imageContaining(address);
  if (image == nullptr) return "";
  for (uint64_t back = 0; back < kGlobalReach; back += runtime.abi().wordSize) {
    const std::string_view symbol = runtime.symbols().nameAt(*image, address - back);
    if (!symbol.empty())
      return fmt::format("{}{} in {}", symbol, back == 0 ? "" : fmt::format("+{}", back), image->name());
  }
  return fmt::format("{}+{:#x}", image->name(), address - image->address());
}

std::string nameAssociationKey(const Runtime& runtime, Address key) {
  const Image* image = runtime.process().imageContaining(key);
  const bool isSelector = runtime.selectors().isPrebuilt(key) ||
                          (image != nullptr && image->section("__objc_methname").valueOr({}).contains(key));
  const std::string_view selector = isSelector ? runtime.process().string(key, "").valueOr("") : "";
  if (!selector.empty()) return fmt::format("@selector({})", selector);
  const std::string_view symbol = image != nullptr ? runtime.symbols().nameAt(*image, key) : "";
  return symbol.empty() ? key.text() : std::string(symbol);
}

std::string nameReference(const Runtime& runtime, const Reference& reference) {
  switch (reference.kind) {
  case Reference::Kind::Element: return fmt::format("[{}]", reference.position);
  case Reference::Kind::Key: return fmt::format("key {}", reference.position);
  case Reference::Kind::Value: return fmt::format("value {}", reference.position);
  case Reference::Kind::Capture: return fmt::format("capture at +{}", reference.position);
  case Reference::Kind::BlockVariable: return fmt::format("__block variable at +{}", reference.position);
  case Reference::Kind::Association: return "association " + nameAssociationKey(runtime, Address(reference.position));
  case Reference::Kind::Ivar: break;
  }
  return fmt::format("+{}", reference.position);
}

References::References(const Heap& heap)
    : heap_(heap), associations_(allAssociations(heap.runtime)), layouts_(heap.finder.classes().size()) {}

const References::Layout& References::layoutFor(const Instance& instance) {
  std::unique_ptr<Layout>& layout = layouts_[instance.cls];
  if (layout) return *layout;
  const ClassRef& ref = heap_.classOf(instance).ref;
  layout = std::make_unique<Layout>();
  layout->isContainer = isContainerClass(ref.name);
  const auto cls = Class::read(heap_.runtime, ref.address);
  if (cls) layout->shape = Shape::of(*cls);
  if (!fault_) fault_ = cls ? layout->shape.fault : cls.failure();
  return *layout;
}

const std::vector<Reference>& References::of(const Instance& instance, Reading reading) {
  const Runtime& runtime = heap_.runtime;
  const Layout& layout = layoutFor(instance);
  references_.clear();
  const bool isSpent = reading == Reading::First && slotsRead_ > std::max(heap_.sweep.swept().bytes, kFewestSlots);
  if (layout.isContainer && isSpent)
    fault_ = Fault::unsupported(instance.address, "the collection", "is past the limit on slots that are read");
  auto contents = layout.isContainer ? readContents(runtime, instance.address, heap_.classOf(instance).ref.name,
                                                    isSpent ? 0 : UINT64_MAX)
                                     : std::nullopt;
  if (contents && reading == Reading::First) slotsRead_ += contents->slotsRead;
  if (contents && !fault_) fault_ = contents->fault;
  if (contents) references_ = std::move(contents->references);
  for (const ObjectSlot& slot : contents ? std::span<const ObjectSlot>() : layout.shape.slots) {
    const Address address = instance.address + slot.offset;
    if (const uint64_t word = runtime.word(address, "").valueOr(0); word != 0)
      references_.push_back({Reference::Kind::Ivar, slot.ownership, address, word, slot.offset});
  }
  for (const Association& each : std::ranges::equal_range(associations(), instance.address, {}, &Association::owner))
    references_.push_back(referenceOf(each));
  return references_;
}

HeapLink References::link(const Instance& holder, const Reference& reference) {
  const Runtime& runtime = heap_.runtime;
  std::string name = reference.kind == Reference::Kind::Ivar ? layoutFor(holder).shape.nameAt(reference.position)
                                                             : nameReference(runtime, reference);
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
          nameReference(runtime, reference),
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
