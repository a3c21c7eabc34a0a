#include "runtime-model/objc/tagged_classes.h"

#include <algorithm>

namespace objc_isa {

TaggedClasses::TaggedClasses(const Runtime& runtime)
    : runtime_(runtime),
      secrets_{runtime.libobjc().word("_objc_debug_taggedpointer_obfuscator"),
               runtime.libobjc().variable<TagSecrets::Permutation>("_objc_debug_tag60_permutations")},
      basicTable_(runtime.libobjc().exported("_objc_debug_taggedpointer_classes")),
      extendedTable_(runtime.libobjc().exported("_objc_debug_taggedpointer_ext_classes")) {}

Result<Address> TaggedClasses::classOf(const TaggedPointer& pointer) const {
  constexpr const char* kTable = "the table of tagged classes";
  const Abi& abi = runtime_.abi();
  const bool extended = pointer.extended.value_or(false);
  const std::optional<Address> table = extended ? extendedTable_ : basicTable_;
  if (!table || !pointer.extended)
    return Fault::unsupported(Address(), kTable, "cannot be found without libobjc's data");
  const TagForm& form = extended ? abi.tags.extended : abi.tags.basic;
  return runtime_.pointer(*table + abi.words(form.slot.of(pointer.word)), kTable);
}

std::optional<FoundationValue> TaggedClasses::valueOf(std::string_view className, const TaggedPointer& pointer) const {
  const auto range = indirectString(className, pointer);
  if (!range) return decodePayload(runtime_.abi(), className, pointer);
  // The encoding is inferred, so the text must bear it out.
  const auto text = runtime_.process().string(range->start, "");
  if (!text || text->size() != range->size || std::ranges::any_of(*text, [](char each) { return (each & 0x80) != 0; }))
    return std::nullopt;
  return FoundationValue{std::string(*text), fmt::format("\"{}\"", *text)};
}

}  // namespace objc_isa
