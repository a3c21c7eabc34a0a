#include "decoder/objc/tagged.h"

#include <algorithm>

namespace objc_isa {
namespace {

constexpr unsigned kFirstExtendedTag = 8;

bool hasAll(uint64_t word, uint64_t mask) { return mask != 0 && (word & mask) == mask; }

std::optional<unsigned> unpermute(const TagSecrets& secrets, uint64_t stored) {
  // The runtime shuffles the tags exactly when it picks an obfuscator.
  const auto permutation = secrets.obfuscator == 0 ? TagSecrets::kIdentity : secrets.permutation;
  if (!permutation) return std::nullopt;
  const auto index = std::ranges::find(*permutation, stored) - permutation->begin();
  return index < 8 ? std::optional(static_cast<unsigned>(index)) : std::nullopt;
}

}  // namespace

TaggedPointer decodeTagged(const TagLayout& layout, const TagSecrets& secrets, uint64_t word) {
  TaggedPointer pointer;
  pointer.word = word;
  const bool isPlain = !layout.obfuscated || hasAll(word, layout.unobfuscatedMask);
  const std::optional<uint64_t> obfuscator = isPlain ? 0 : secrets.obfuscator;

  if (layout.permuted) {
    pointer.extended = hasAll(word, layout.extended.mask);
    if (pointer.extended == false) pointer.tag = unpermute(secrets, layout.basicTag.of(word));
  }
  if (!obfuscator) return pointer;

  const uint64_t decoded = word ^ *obfuscator;
  const bool extended = hasAll(layout.permuted ? word : decoded, layout.extended.mask);
  const TagForm& form = extended ? layout.extended : layout.basic;
  pointer.extended = extended;
  pointer.payload = form.payload.of(decoded);
  pointer.signedPayload = form.payload.signedOf(decoded);
  if (extended) {
    pointer.tag = kFirstExtendedTag + static_cast<unsigned>(form.slot.of(decoded));
  } else if (!layout.permuted) {
    pointer.tag = static_cast<unsigned>(layout.basicTag.of(decoded));
  }
  return pointer;
}

std::vector<WordField> explainTagged(const TagLayout& layout, const TaggedPointer& pointer) {
  const bool extended = pointer.extended.value_or(false);
  const TagForm& form = extended ? layout.extended : layout.basic;
  const std::string tag = pointer.tag ? fmt::format("tag {}", *pointer.tag) : "unknown: obfuscated";

  std::vector<WordField> fields;
  const auto add = [&](std::string_view name, BitField bits, std::string meaning) {
    fields.push_back({name, bits, bits.of(pointer.word), std::move(meaning)});
  };
  add("marker", BitField::ofMask(layout.basic.mask), "a tagged pointer, not an address");
  add("tag", layout.basicTag, extended ? "extended" : tag);
  if (extended) add("extended tag", form.slot, tag);
  add("payload", form.payload,
      pointer.payload ? fmt::format("payload {:#x}", *pointer.payload) : "unknown: obfuscated");
  std::ranges::sort(fields, {}, [](const WordField& field) { return field.bits.shift; });
  return fields;
}

std::string_view conventionalClass(unsigned tag) {
  switch (tag) {
  case 0: return "NSAtom";
  case 2: return "NSString";
  case 3: return "NSNumber";
  case 4: return "NSIndexPath";
  case 5: return "NSManagedObjectID";
  case 6: return "NSDate";
  case 16: return "NSColor";
  case 17: return "UIColor";
  case 18: return "CGColor";
  case 19: return "NSIndexSet";
  case 20: return "NSMethodSignature";
  case 21: return "UTTypeRecord";
  case 26: return "CGRegion";
  case 136: return "CFString";
  default: return "";
  }
}

}  // namespace objc_isa
