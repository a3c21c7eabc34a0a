#include "runtime-model/objc/tagged_classes.h"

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

}  // namespace objc_isa
