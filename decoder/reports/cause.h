// The answers that `crash` can give.
#pragma once

#include <cstdint>

namespace objc_isa::crash {

enum class Cause : uint8_t {
  FreedObject,
  BadPointer,
  CorruptCache,
  UnrecognizedSelector,
  UnknownClass,
  ForkSafety,
  CorruptPool,
  PropertyRace,
  StaleExecutor,
  InitializeDeadlock,
  DuplicateClass,
  WeakUnavailable,
  RuntimeAbort,  // libobjc stopped the process, and gave a reason that is none of the others.
  NotObjc,
  Unknown
};

enum class Confidence : uint8_t {
  None,      // There is no verdict.
  Possible,  // The evidence fits, and fits another cause too.
  Likely,
  Certain,  // The runtime or the kernel said so.
};

}  // namespace objc_isa::crash
