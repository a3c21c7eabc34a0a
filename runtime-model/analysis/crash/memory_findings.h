// What a core or a stopped process adds to the registers.
#pragma once

#include "runtime-model/analysis/crash/diagnosis.h"

namespace objc_isa::crash {

// All empty where the target lacks the memory.
struct ReceiverFindings {
  bool isObject = false;
  bool isInvalid = false;  // It is readable, and no object.
  bool isUnmapped = false;
  bool isRecordedFree = false;  // malloc itself says so.
  bool isReused = false;        // It starts a block in use that holds no object.
  std::string description;
  std::optional<uint64_t> isaWord, classWord;
  std::optional<std::string> className;
  std::optional<std::string> freed;
  std::optional<std::string> brokenInvariant;
};

ReceiverFindings inspectReceiver(const Runtime& runtime, uint64_t receiver);
std::optional<std::string> selectorName(const Runtime& runtime, uint64_t selector);

// A forwarding handler of the app's own has its own wording. The send is known by its trace instead:
// the message names an object, and a selector that the object's cache has as unanswered.
std::optional<FatalMessage> findForwardedSend(const Runtime& runtime, std::string_view message);

// Whether the cache of argument 1's class sends argument 2 to the thread's pc.
bool jumpedThroughCache(const Runtime& runtime, const CrashRecord& record, Diagnosis& diagnosis);

// Adds to a verdict: candidates for a dead receiver, near spellings, the first broken invariant.
void addMemoryFindings(const Runtime& runtime, const CrashRecord& record, Diagnosis& diagnosis);

}  // namespace objc_isa::crash
