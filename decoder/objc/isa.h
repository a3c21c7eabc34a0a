// The first word of an object. releases.cpp draws each layout.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "decoder/objc/abi.h"

namespace objc_isa {

struct Isa {
  uint64_t word = 0;
  bool nonpointer = false;
  // Why the runtime cannot have written this word, or null.
  const char* defect = nullptr;
  // One of these two. An index is into objc_indexed_classes.
  Address classAddress;
  std::optional<uint32_t> classIndex;

  // A raw isa has none of the rest.
  std::optional<bool> hasAssociated;
  std::optional<bool> weaklyReferenced;
  std::optional<bool> hasCxxDtor;
  std::optional<bool> deallocating;
  bool hasSidetableRc = false;
  std::optional<uint64_t> inlineCount;  // The part of the retain count that the word holds.
  bool countIsExact = false;
};

Isa decodeIsa(const IsaLayout& layout, uint64_t word);

// One field of a packed word, explained.
struct WordField {
  std::string_view name;
  BitField bits;
  uint64_t value = 0;
  std::string meaning;
};

// Lowest bit first.
std::vector<WordField> explainIsa(const IsaLayout& layout, const Isa& isa);

}  // namespace objc_isa
