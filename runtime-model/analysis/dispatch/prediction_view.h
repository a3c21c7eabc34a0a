// A prediction with everything in it named, and what else will happen around the send.
#pragma once

#include <unordered_map>

#include "runtime-model/analysis/dispatch/dispatch.h"
#include "runtime-model/analysis/dispatch/thread_locks.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {

struct NamedMethod {
  std::string name;  // Empty for code that no list has.
  Address imp;
  Symbol code;      // For a block's IMP, the block's function.
  ClassRef sentTo;  // Of one that runs first.
};

struct PredictionView {
  Send send;
  Prediction prediction;
  std::optional<NamedMethod> winner, overruled;
  std::vector<NamedMethod> shadowed, runsFirst;
  // The app's own methods that forwarding will ask, in order. Absent if it is not forwarded, or they cannot be read.
  std::optional<std::vector<NamedMethod>> forwarders;
  std::optional<PendingInitialize> waitsFor;
  std::unordered_map<Address, std::string_view> probedSelectors;
  Symbol compiledCode;  // What a swizzled winner used to run.
  bool isAddedAtRunTime = false;
};

// The names of the selectors that a probe passes, and the symbols of methods that do not run, cost further reads.
enum class Detail : bool { Answer, Everything };

// `sender` is the thread that would send it, from 0.
PredictionView viewPrediction(const Runtime& runtime, const Send& send, size_t sender, Detail detail);

}  // namespace objc_isa
