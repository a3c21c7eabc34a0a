#include "runtime-model/analysis/dispatch/receiver_filter.h"

#include <algorithm>

#include "decoder/arch/registers.h"
#include "runtime-model/analysis/dispatch/dispatch.h"
#include "runtime-model/objc/lineage.h"
#include "runtime-model/objc/tagged_classes.h"

namespace objc_isa {
namespace {

std::vector<ReceiverFilter::Tag> tagsOutside(const Runtime& runtime, Address ancestor) {
  const TagLayout& layout = runtime.abi().tags;
  const TaggedClasses& classes = runtime.taggedClasses();
  std::vector<ReceiverFilter::Tag> tags;
  const auto decode = [&](uint64_t word) { return decodeTagged(layout, classes.secrets(), word); };
  const auto consider = [&](uint64_t mask, uint64_t word) {
    const Address cls = classes.classOf(decode(word)).valueOr({});
    if (!cls) return;
    if (const Lineage lineage = Lineage::of(runtime, cls); !lineage.fault && !lineage.indexOf(ancestor))
      tags.push_back({mask, word});
  };
  const uint64_t basicMask = layout.basic.mask | layout.basic.slot.mask();
  for (uint64_t slot = 0; layout.basic.mask != 0 && slot <= lowBits(layout.basic.slot.width); ++slot) {
    const uint64_t word = slot << layout.basic.slot.shift;
    // Where the slot includes the marker, half of the slots are no tags.
    if ((layout.basic.slot.mask() & layout.basic.mask & ~word) != 0) continue;
    const uint64_t tagged = word | layout.basic.mask;
    if (decode(tagged).extended != true) {
      consider(basicMask, tagged);
      continue;
    }
    for (uint64_t extended = 0; extended <= lowBits(layout.extended.slot.width); ++extended)
      consider(basicMask | layout.extended.slot.mask(), tagged | (extended << layout.extended.slot.shift));
  }
  return tags;
}

std::optional<uint64_t> classOfReceiver(const ReceiverFilter& filter, uint64_t receiver,
                                        const ReceiverFilter::ReadWord& readWord) {
  const auto isa = readWord(receiver & filter.addressMask);
  if (!isa) return std::nullopt;
  if (filter.indexMask == 0 || (*isa & 1) == 0) return *isa & filter.classMask;
  if (filter.indexedClasses == 0) return std::nullopt;
  return readWord(filter.indexedClasses + (BitField::ofMask(filter.indexMask).of(*isa) * filter.wordSize));
}

}  // namespace

ReceiverFilter ReceiverFilter::of(const Runtime& runtime, const Send& send, const Prediction& prediction) {
  const Abi& abi = runtime.abi();
  const auto argument = [&](std::string_view name) { return std::string(canonicalRegister(abi.variant.cpu, name)); };
  return {{argument("arg1"), argument("arg2"), argument("arg3")},
          prediction.selector.address.value(),
          send.receiver.classAddress.value(),
          abi.wordSize,
          abi.addressMask,
          abi.isa.classMask,
          abi.isa.index.mask(),
          runtime.libobjc().exported("_objc_indexed_classes").value_or(Address()).value(),
          abi.tags.basic.mask,
          tagsOutside(runtime, send.receiver.classAddress)};
}

bool ReceiverFilter::admits(const ReadRegister& readRegister, const ReadWord& readWord) const {
  // On Intel, the address of a large result comes before the receiver and the selector.
  const auto second = readRegister(arguments[1]);
  const bool isShifted = selector != 0 && second != selector && readRegister(arguments[2]) == selector;
  const auto receiver = isShifted ? second : readRegister(arguments[0]);
  if (!receiver) return true;
  if ((*receiver & taggedMask) != 0)
    return std::ranges::none_of(otherTags, [&](const Tag& tag) { return (*receiver & tag.mask) == tag.value; });
  auto cls = classOfReceiver(*this, *receiver, readWord);
  for (size_t depth = 0; depth < kDeepestInheritance; ++depth) {
    if (!cls || (*cls & addressMask) == ancestor) return true;
    if ((*cls & addressMask) == 0) return depth == 0;
    cls = readWord((*cls & addressMask) + wordSize);
  }
  return true;
}

}  // namespace objc_isa
