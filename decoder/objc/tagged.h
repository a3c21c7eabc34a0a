// Tagged pointers, bit 63 on the left. The extended form has tag 7.
//
//   LSB    payload:60 | tag:3 | 1        payload:52 | ext:8 | 111 | 1
//   MSB    1 | tag:3 | payload:60        1 | 111 | ext:8 | payload:52
//   Split  1 | payload:60 | tag:3        1 | ext:8 | payload:52 | 111
//
// The class comes from the word as stored; the tag and payload from the word with its obfuscation undone.
#pragma once

#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "decoder/objc/abi.h"
#include "decoder/objc/isa.h"

namespace objc_isa {

// What a process chose at random when it started.
struct TagSecrets {
  using Permutation = std::array<uint8_t, 8>;
  static constexpr Permutation kIdentity{0, 1, 2, 3, 4, 5, 6, 7};

  std::optional<uint64_t> obfuscator;
  std::optional<Permutation> permutation;
};

struct TaggedPointer {
  uint64_t word = 0;
  // Each is absent where it depends on a secret that is not known.
  std::optional<bool> extended;
  std::optional<unsigned> tag;
  std::optional<uint64_t> payload;
  std::optional<int64_t> signedPayload;
};

inline bool isTagged(const TagLayout& layout, uint64_t word) { return (word & layout.basic.mask) != 0; }

TaggedPointer decodeTagged(const TagLayout& layout, const TagSecrets& secrets, uint64_t word);
std::vector<WordField> explainTagged(const TagLayout& layout, const TaggedPointer& pointer);

// What Apple's frameworks register for a tag, or empty. A target's own table outranks this.
std::string_view conventionalClass(unsigned tag);

}  // namespace objc_isa
