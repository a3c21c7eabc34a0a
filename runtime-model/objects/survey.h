// One pass over the heap. It goes by malloc's records wherever they add up, and scans the memory of which they cannot
// tell.
#pragma once

#include "runtime-model/objects/liveness.h"
#include "runtime-model/objects/sweep.h"

namespace objc_isa {

// What a pass rested on.
struct Survey {
  bool isExact = false;     // malloc's records gave every block, buffers included. Otherwise it is an estimate.
  std::string doubt;        // Why it is not exact.
  uint64_t blocks = 0;      // Those in use that the records gave,
  uint64_t blockBytes = 0;  // and their sizes.
  Swept scanned;
  bool skipsCleanPages = false;  // The scan did.
  std::vector<Fault> damage;     // To the records and the free lists.
  std::vector<Range> accounted;  // Ascending and disjoint: what the records cover, whether in use or not.
};

// Each is called on up to mostWorkers() threads, with the worker's number.
struct Surveyor {
  libmalloc::Zones::Visitor recorded;
  std::function<void(size_t, const Piece&)> scanned;
};

Survey surveyHeap(const Runtime& runtime, const Surveyor& surveyor, libmalloc::WalkOptions options = {});

// Why a pass may have missed something, one sentence each.
std::vector<std::string> gapsIn(const Process& process, const Survey& survey);
// Of those, the ones about memory that it did not search. It does search where the records are damaged.
std::vector<std::string> unsearchedIn(const Process& process, const Survey& survey);

}  // namespace objc_isa
