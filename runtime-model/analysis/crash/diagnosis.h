// Why a process crashed, as far as its record and its memory tell.
#pragma once

#include "decoder/reports/cause.h"
#include "decoder/reports/record.h"

namespace objc_isa {
class Runtime;
}

namespace objc_isa::crash {

struct Clue {
  std::string subject;  // "receiver"
  std::string origin;   // "x0"
  std::string value;
  std::string meaning;
};

// An ivar that still points to the freed receiver.
struct Culprit {
  Address holder;
  std::string holderClass, ivar;
  std::string_view ownership;
};

struct Diagnosis {
  Cause cause = Cause::Unknown;
  Confidence confidence = Confidence::None;
  std::string verdict;

  std::optional<uint64_t> receiver;
  std::optional<std::string> selector;
  std::optional<uint64_t> isaWord;
  std::optional<uint64_t> classWord;  // The isa after masking.
  std::optional<std::string> className;
  std::optional<std::string_view> load;  // Which one faulted.
  std::optional<std::string> appFrame;   // The newest in the program's own code, without its offset.

  std::vector<Clue> evidence;
  std::vector<Culprit> culprits;
  std::vector<std::string> candidates;  // The classes that implement the selector.
  std::vector<std::string> nearSelectors;
  std::vector<std::string> harmless;
  std::vector<std::string> unknowns;
  std::string nextStep;

  void conclude(Cause found, Confidence sureness, std::string text) {
    cause = found;
    confidence = sureness;
    verdict = std::move(text);
  }
  void giveUp(std::string why) { conclude(Cause::Unknown, Confidence::None, std::move(why)); }
};

inline std::string hex(uint64_t word) { return Address(word).text(); }

// `runtime` is null for a report.
Diagnosis diagnose(const CrashRecord& record, const Runtime* runtime);

}  // namespace objc_isa::crash
