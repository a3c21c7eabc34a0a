// What each of objc4's fatal messages means. Those that name a receiver or a class are read by messages.h.
#pragma once

#include <cstdint>
#include <string_view>

namespace objc_isa::crash {

// The answers that `crash` can give.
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

constexpr std::string_view kCatchTheWrite = "run with Address Sanitizer or Guard Malloc, to catch the stray write";

struct RuntimeMessage {
  std::string_view phrase;
  std::string_view verdict;
  std::string_view nextStep;
  Cause cause = Cause::RuntimeAbort;
};

// Null if the text holds none.
const RuntimeMessage* findRuntimeMessage(std::string_view text);

}  // namespace objc_isa::crash
