#include "runtime-model/objc/detection.h"

namespace objc_isa {
namespace {

// The bits that the class gives up or takes are its neighbour's, the signature's.
void setClassMask(IsaLayout& isa, uint64_t mask) {
  BitField& neighbour = isa.signature.exists() ? isa.signature : isa.unused;
  if (!isa.magic.exists()) neighbour = BitField::ofMask((neighbour.mask() | isa.classMask) & ~mask);
  isa.classMask = mask;
}

bool applyIsa(const Libobjc& libobjc, IsaLayout& isa) {
  const bool isIndexed = isa.form == IsaLayout::Form::Indexed;
  const auto mask = libobjc.word(isIndexed ? "_objc_debug_indexed_isa_index_mask" : "_objc_debug_isa_class_mask");
  const auto magicMask = libobjc.word(isIndexed ? "_objc_debug_indexed_isa_magic_mask" : "_objc_debug_isa_magic_mask");
  const auto magic = libobjc.word(isIndexed ? "_objc_debug_indexed_isa_magic_value" : "_objc_debug_isa_magic_value");
  // Without packed isas the three only express alignment.
  if (isa.form == IsaLayout::Form::Raw || !mask || *mask == 0 || !magicMask || !magic || (*magic & 1) == 0)
    return false;
  if (isIndexed) {
    isa.index = BitField::ofMask(*mask);
  } else {
    setClassMask(isa, *mask);
  }
  isa.magicMask = *magicMask;
  isa.magicValue = *magic;
  return true;
}

bool applyTagForm(const Libobjc& libobjc, std::string_view prefix, TagForm& form) {
  const auto name = [&](std::string_view suffix) {
    return fmt::format("_objc_debug_taggedpointer_{}{}", prefix, suffix);
  };
  const auto mask = libobjc.word(name("mask"));
  const auto slotMask = libobjc.word(name("slot_mask"));
  const auto slotShift = libobjc.variable<uint32_t>(name("slot_shift"));
  const auto left = libobjc.variable<uint32_t>(name("payload_lshift"));
  const auto right = libobjc.variable<uint32_t>(name("payload_rshift"));
  if (!mask || !slotMask || !slotShift || !left || !right || *slotShift >= 64 || *right >= 64 || *left > *right)
    return false;
  form = {*mask, BitField::ofMask(*slotMask << *slotShift), {*right - *left, 64 - *right}};
  return true;
}

bool applyClassLayout(const Libobjc& libobjc, Abi& abi) {
  if (const auto version = libobjc.variable<uint32_t>("_objc_class_abi_version")) abi.classes.hasRwExt = *version != 0;
  const auto mask = libobjc.word("_objc_debug_class_rw_data_mask");
  if (!mask || *mask == 0) return false;
  // A mask that we did not expect means that the address space has changed size.
  if (abi.signsPointers && *mask != abi.classes.dataMask) abi.addressMask = *mask | 7;
  abi.classes.dataMask = *mask;
  return true;
}

}  // namespace

std::vector<std::string_view> applyDebugVariables(const Libobjc& libobjc, Abi& abi) {
  std::vector<std::string_view> settled;
  // As in most minidumps. Each variable would look for the header again.
  if (libobjc.header() == nullptr) return settled;
  if (applyIsa(libobjc, abi.isa)) settled.emplace_back("isa masks");
  if (applyClassLayout(libobjc, abi)) settled.emplace_back("class data mask");
  if (applyTagForm(libobjc, "", abi.tags.basic)) settled.emplace_back("tagged pointer fields");
  applyTagForm(libobjc, "ext_", abi.tags.extended);
  const auto constantVersion = libobjc.variable<uint32_t>("_objc_opt_preopt_caches_version");
  if (abi.cache.constantVersion != 0 && constantVersion.value_or(0) != 0) {
    abi.cache.constantVersion = constantVersion.value_or(0);
    settled.emplace_back("constant cache format");
  }
  return settled;
}

}  // namespace objc_isa
