// What our reading of a target rests on, and what the target lacks.
#pragma once

#include "runtime-model/objc/detection.h"

namespace objc_isa {

enum class Standing : uint8_t {
  Given,         // By the user.
  Read,          // The target states it.
  Confirmed,     // It was tested against the target's memory.
  Assumed,       // It comes from our table, and the target gave no way to test it.
  Contradicted,  // It failed the test.
};

struct Finding {
  std::string_view subject;
  std::string value;
  Standing standing = Standing::Assumed;
  std::string basis;
};

struct Evidence {
  std::vector<Finding> findings;
  std::vector<std::string> missingFiles;
  std::vector<std::string> lacks;
};

// `what` ends the sentence "3 of 4 …".
Finding findingFrom(std::string_view subject, std::string value, Tally tally, std::string_view what);

Evidence gatherEvidence(const Runtime& runtime, const Detection& detection);

}  // namespace objc_isa
