#pragma once

#include "runtime-model/analysis/dispatch/dispatch.h"

namespace objc_isa {

inline std::string whyNoMethod(const Prediction& prediction) {
  if (prediction.outcome == Outcome::Resolver) return "a resolver decides what runs";
  if (prediction.outcome == Outcome::Forward) return "the message is forwarded";
  return prediction.reason;
}

}  // namespace objc_isa
