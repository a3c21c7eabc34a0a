// What a lone word could mean, with no memory to check it against.
#pragma once

#include "decoder/objc/foundation_payload.h"
#include "decoder/objc/isa.h"
#include "decoder/support/result.h"

namespace objc_isa {

struct Reading {
  // Where this reading holds.
  std::vector<std::string_view> variants;
  std::string versions;

  // One of these two.
  std::optional<Isa> isa;
  std::optional<TaggedPointer> tagged;
  std::vector<WordField> fields;

  std::string className;
  std::optional<FoundationValue> value;
  // The obfuscator was not given, so everything about the tagged pointer is a guess.
  bool assumesNoObfuscation = false;
  std::vector<std::string> notes;
};

Reading readAsIsa(const Abi& abi, uint64_t word);
Reading readAsTagged(const Abi& abi, uint64_t word, TagSecrets secrets);

// With a variant, the one best reading. Without, every plausible one. An obfuscator rules out an isa.
OrError<std::vector<Reading>> readWord(uint64_t word, std::optional<Variant> variant, std::optional<Version> version,
                                       const TagSecrets& secrets);

}  // namespace objc_isa
