#include "decoder/objc/isa.h"

#include <algorithm>

namespace objc_isa {
namespace {

std::optional<bool> flag(BitField field, uint64_t word) {
  return field.exists() ? std::optional(field.isSet(word)) : std::nullopt;
}

Isa decodeRaw(const IsaLayout& layout, uint64_t word) {
  Isa isa;
  isa.word = word;
  isa.classAddress = Address(word & layout.classMask);
  if (!isa.classAddress) {
    isa.defect = "its class is nil";
  } else if ((word & 3) != 0) {
    isa.defect = "it is neither packed nor an aligned pointer";
  } else if ((word & ~(layout.classMask | layout.signature.mask())) != 0) {
    isa.defect = "it is not packed, yet has bits outside the class mask";
  }
  return isa;
}

void decodeCount(const IsaLayout& layout, Isa& isa) {
  const uint64_t extraRc = layout.extraRc.of(isa.word);
  isa.hasSidetableRc = layout.hasSidetableRc.isSet(isa.word);
  isa.countIsExact = !isa.hasSidetableRc && layout.count != IsaLayout::Count::Unsettled;
  isa.inlineCount = layout.count == IsaLayout::Count::FromZero ? extraRc + 1 : extraRc;
  if (layout.count == IsaLayout::Count::FromZero) isa.deallocating = layout.deallocating.isSet(isa.word);
  if (layout.count == IsaLayout::Count::FromOne) isa.deallocating = extraRc == 0 && !isa.hasSidetableRc;
}

std::string countMeaning(const IsaLayout& layout, const Isa& isa) {
  const uint64_t count = isa.inlineCount.value_or(0);
  if (layout.count == IsaLayout::Count::Unsettled) return "the retain count, or one less";
  if (isa.hasSidetableRc) return fmt::format("retain count {}, plus what the side table holds", count);
  if (layout.count == IsaLayout::Count::FromZero) return fmt::format("retain count {} (extra_rc + 1)", count);
  return count == 0 ? "retain count 0: deallocating" : fmt::format("retain count {}", count);
}

}  // namespace

Isa decodeIsa(const IsaLayout& layout, uint64_t word) {
  if (layout.form == IsaLayout::Form::Raw || (word & 1) == 0) return decodeRaw(layout, word);

  Isa isa;
  isa.word = word;
  isa.nonpointer = true;
  if (layout.form == IsaLayout::Form::Indexed) {
    isa.classIndex = static_cast<uint32_t>(layout.index.of(word));
  } else {
    isa.classAddress = Address(word & layout.classMask);
  }
  isa.hasAssociated = flag(layout.hasAssoc, word);
  isa.weaklyReferenced = flag(layout.weaklyReferenced, word);
  isa.hasCxxDtor = flag(layout.hasCxxDtor, word);
  decodeCount(layout, isa);

  if ((word & layout.magicMask) != layout.magicValue) {
    isa.defect = "its magic bits are wrong";
  } else if (!isa.classAddress && isa.classIndex.value_or(0) == 0) {
    isa.defect = "its class is nil";
  } else if (layout.unused.isSet(word) && layout.count != IsaLayout::Count::Unsettled) {
    isa.defect = "it has bits set that the runtime never sets";
  }
  return isa;
}

std::vector<WordField> explainIsa(const IsaLayout& layout, const Isa& isa) {
  std::vector<WordField> fields;
  const auto add = [&](std::string_view name, BitField bits, std::string meaning) {
    if (bits.exists()) fields.push_back({name, bits, bits.of(isa.word), std::move(meaning)});
  };
  const auto addFlag = [&](std::string_view name, BitField bits, const char* set, const char* clear) {
    add(name, bits, bits.isSet(isa.word) ? set : clear);
  };

  const std::string classMeaning = fmt::format("class {}", isa.classAddress);
  if (layout.form != IsaLayout::Form::Raw) {
    addFlag(layout.markerName, {0, 1}, "packed isa", "raw pointer; counts and flags are in the side table");
  }
  add("signature", layout.signature, "pointer authentication code; stripped, since no key is in memory");
  if (isa.classIndex) {
    add("indexcls", layout.index, fmt::format("class objc_indexed_classes[{}]", *isa.classIndex));
  } else {
    add(isa.nonpointer ? "shiftcls" : "cls", BitField::ofMask(layout.classMask), classMeaning);
  }
  if (isa.nonpointer) {
    addFlag("has_assoc", layout.hasAssoc, "has or had associated objects", "never had associated objects");
    addFlag("has_cxx_dtor", layout.hasCxxDtor, "has a C++ or ARC destructor", "no C++ or ARC destructor");
    const uint64_t magic = layout.magic.of(layout.magicValue);
    add("magic", layout.magic,
        layout.magic.of(isa.word) == magic ? "as it should be" : fmt::format("wrong: should be {:#x}", magic));
    addFlag("weakly_referenced", layout.weaklyReferenced, "is or was weakly referenced", "never weakly referenced");
    addFlag("deallocating", layout.deallocating, "being deallocated", "not being deallocated");
    addFlag("unused", layout.unused, "wrong: should be 0", "always 0");
    addFlag("has_sidetable_rc", layout.hasSidetableRc, "the count overflowed into the side table",
            "the whole count is inline");
    add("extra_rc", layout.extraRc, countMeaning(layout, isa));
  }
  std::ranges::sort(fields, {}, [](const WordField& field) { return field.bits.shift; });
  return fields;
}

}  // namespace objc_isa
