// Why a process crashed, as far as its record and its memory tell.
#pragma once

#include "decoder/reports/record.h"
#include "decoder/reports/runtime_messages.h"

namespace objc_isa {
class Runtime;
}

namespace objc_isa::crash {

enum class Confidence : uint8_t {
  None,      // There is no verdict.
  Possible,  // The evidence fits, and fits another cause too.
  Likely,
  Certain,  // The runtime or the kernel said so.
};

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
  bool showsNoCrash = false;
  size_t handlerFrames = 0;  // How many at the top of the stack only reported the mistake, though they are the app's.

  std::optional<uint64_t> receiver;
  std::optional<std::string> selector;
  std::optional<uint64_t> isaWord;
  std::optional<uint64_t> classWord;  // The isa after masking.
  std::optional<std::string> className;
  std::optional<std::string_view> load;  // Which one faulted.
  std::optional<std::string> appFrame;   // The newest in the program's own code, without its offset.
  std::optional<std::string> appSource;  // Its file and line.

  std::vector<Clue> evidence;
  std::vector<Culprit> culprits;
  std::vector<std::string> candidates;  // The classes that implement the selector.
  std::vector<std::string> nearSelectors;
  std::vector<std::string> harmless;
  std::vector<std::string> unknowns;
  std::string nextStep;

  // `doubt` is what would have to be known to be surer.
  void conclude(Cause found, Confidence sureness, std::string_view text, std::string_view doubt = {}) {
    cause = found;
    confidence = sureness;
    showsNoCrash = false;
    verdict = text;
    if (!doubt.empty()) unknowns.emplace_back(doubt);
  }
  // With the earlier verdict go its doubts and its next step.
  void overrule(Cause found, Confidence sureness, std::string_view text, std::string_view step = {}) {
    unknowns.clear();
    nextStep = step;
    conclude(found, sureness, text);
  }
  void suspectFreed(std::string_view text, std::string_view doubt = {}) {
    conclude(Cause::FreedObject, Confidence::Possible, text, doubt);
  }
  void giveUp(std::string_view why) { conclude(Cause::Unknown, Confidence::None, why); }
  void findNoCrash(std::string_view why) {
    giveUp(why);
    showsNoCrash = true;
  }
  void show(std::string_view subject, std::string_view value, std::string_view meaning, std::string_view origin = {}) {
    evidence.push_back({std::string(subject), std::string(origin), std::string(value), std::string(meaning)});
  }
};

inline std::string hex(uint64_t word) { return Address(word).text(); }

// They choose a thread in different ways.
enum class Asker : uint8_t { Shell, Debugger };

// `runtime` is null for a report.
Diagnosis diagnose(const CrashRecord& record, const Runtime* runtime, Asker asker = Asker::Shell);

// Who still points to a freed receiver. It reads the whole heap, so it is no part of what a capture rehearses, and does
// nothing over a cable.
void nameCulprits(const Runtime& runtime, Diagnosis& diagnosis);

}  // namespace objc_isa::crash
