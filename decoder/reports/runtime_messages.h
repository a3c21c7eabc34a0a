// What each of objc4's fatal messages means. Those that name a receiver or a class are read by messages.h.
#pragma once

#include <string_view>

#include "decoder/reports/cause.h"

namespace objc_isa::crash {

struct RuntimeMessage {
  std::string_view phrase;
  Cause cause;
  std::string_view verdict;
  std::string_view nextStep;
};

// Null if the text holds none.
const RuntimeMessage* findRuntimeMessage(std::string_view text);

}  // namespace objc_isa::crash
