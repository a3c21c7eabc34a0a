// The process's own tables and secrets for tagged pointers.
#pragma once

#include "decoder/objc/foundation_payload.h"
#include "runtime-model/objc/runtime.h"

namespace objc_isa {

class TaggedClasses {
public:
  explicit TaggedClasses(const Runtime& runtime);

  const TagSecrets& secrets() const { return secrets_; }
  // Nil if no class is registered for the tag.
  Result<Address> classOf(const TaggedPointer& pointer) const;
  // decodePayload, and the strings that are only pointed to.
  std::optional<FoundationValue> valueOf(std::string_view className, const TaggedPointer& pointer) const;

private:
  const Runtime& runtime_;
  TagSecrets secrets_;
  std::optional<Address> basicTable_, extendedTable_;
};

}  // namespace objc_isa
