// What a block or one of Foundation's objects holds, which their ivars do not tell.
#pragma once

#include "decoder/objc/foundation_payload.h"
#include "decoder/objc/layout_strings.h"
#include "runtime-model/objc/runtime.h"

namespace objc_isa {

struct Reference {
  enum class Kind : uint8_t { Ivar, Element, Key, Value, Capture, BlockVariable, Association };

  Kind kind = Kind::Ivar;
  Ownership ownership = Ownership::Strong;
  Address slot;
  uint64_t word = 0;
  // An ivar's or a capture's offset, an element's or a pair's index, or an association's key.
  uint64_t position = 0;
};

struct ObjectContents {
  std::optional<FoundationValue> value;  // A string's, a number's or a date's.
  std::optional<uint64_t> count;         // A collection's.
  std::vector<Reference> references;
  Address code;  // A block's.
  std::optional<uint64_t> retainCount;
  uint64_t slotsRead = 0;      // Empty buckets too.
  std::optional<Fault> fault;  // Why the rest is not known.
};

bool isContainerClass(std::string_view className);
// Absent for a class whose layout is not known. A collection gives its first `limit` items.
std::optional<ObjectContents> readContents(const Runtime& runtime, Address object, std::string_view className,
                                           uint64_t limit = UINT64_MAX);

// What readContents does for a block.
Result<void> readBlock(const Runtime& runtime, Address block, ObjectContents& contents);

}  // namespace objc_isa
