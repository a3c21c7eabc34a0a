// What a stack says about the runtime's part in a crash.
#pragma once

#include <span>

#include "decoder/reports/record.h"
#include "decoder/reports/scanner.h"

namespace objc_isa::crash {

enum class Site : uint8_t {
  Messenger,
  SuperMessenger,
  FastPath,      // objc_retain, objc_release, objc_opt_*: they start by reading argument 1's isa, then its class.
  PoolPop,       // With the release inlined.
  OtherRuntime,  // In libobjc, where no register is known to hold an object.
  Unnamed,       // In libobjc, without symbols.
  Outside,
  Nowhere,  // In no image, or there is no frame.
};

// Without the leading underscores, which some reporters keep.
std::string_view bareSymbol(const Frame& frame);
Site siteOf(const Frame& frame);
bool isInRuntime(Site site);
bool takesObject(Site site);
// Whether the function begins by following the isa of an object that it is given.
bool followsIsa(const Frame& frame);

bool anySymbolHas(std::span<const Frame> frames, Phrases parts, size_t depth = kMaxFrames);
bool isDrainingPool(std::span<const Frame> frames);
// One of the functions between a decision to abort and the signal.
bool isAborting(const Frame& frame);
// One of Swift's between a failed check and the trap.
bool isReportingForSwift(const Frame& frame);
// The first frame outside libobjc and the abort's own functions, or null.
const Frame* firstCaller(std::span<const Frame> frames);
// How many frames lie above it.
size_t depthOfCaller(std::span<const Frame> frames);

// Whether it is in the program's own code, or a library that came with it. Without paths, this goes by names.
bool isInApp(const CrashRecord& record, const Frame& frame);
// Null if there is none.
const Frame* firstAppFrame(const CrashRecord& record, std::span<const Frame> frames);
// "-[Importer run]", or "Notes + 0x1f40" without a symbol.
std::string functionOf(const CrashRecord& record, const Frame& frame);

// "objc_msgSend + 32 (libobjc.A.dylib)", "main + 8 (Notes) at main.m:3"
std::string describe(const Frame& frame);

}  // namespace objc_isa::crash
