// isKindOfClass:, isMemberOfClass: and -class, as NSObject defines them.
#pragma once

#include "runtime-model/objects/identity.h"

namespace objc_isa {

struct KindAnswer {
  // Each is absent where memory cannot tell, or where a subclass's own code decides.
  std::optional<bool> isKindOf;
  std::optional<bool> isMemberOf;
  std::optional<ClassRef> classMessage;
  std::optional<ClassRef> objectGetClass;
  // What isKindOfClass: compares, up to the match.
  std::vector<ClassRef> compared;
  // The answers by the isa alone, whatever is overridden.
  std::optional<bool> isaIsKindOf;
  std::vector<std::string> notes;
};

KindAnswer checkKind(const Runtime& runtime, const Identity& object, Address cls);

}  // namespace objc_isa
