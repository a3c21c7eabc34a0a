// Every thread's autorelease pools, and whether each entry will survive its release. No exported symbol leads to
// a pool, so the pages are found by their magic, among the blocks of their size.
#pragma once

#include "runtime-model/objc/tables/pool_page.h"
#include "runtime-model/objects/identity.h"

namespace objc_isa {

struct PoolEntry {
  enum class Verdict : uint8_t {
    Boundary,  // A pool begins here.
    Live,
    Dead,          // No longer an object: releasing it will crash, or hit a stranger.
    OverReleased,  // The pools hold more releases than its retain count can bear.
    Unknown,
  };

  PoolSlot slot;
  Verdict verdict = Verdict::Unknown;
  std::optional<ClassRef> cls;
  std::string reason;  // For the last three verdicts.

  bool isBad() const { return verdict == Verdict::Dead || verdict == Verdict::OverReleased; }
};

struct ThreadPools {
  Address pthread;
  std::optional<size_t> thread;    // From 0. Absent where the pthread_t cannot be matched to a thread.
  std::vector<PoolEntry> entries;  // Oldest first.
};

struct Pools {
  std::vector<ThreadPools> threads;
  std::vector<Fault> damagedPages;  // The runtime aborts when it next uses one.
  bool isComplete = true;           // No page that is known to exist has lost its entries.
  std::vector<std::string> notes;
};

Pools readPools(const Runtime& runtime);

// The same without the verdicts, which cost a read of each object.
Pools findPools(const Runtime& runtime);

}  // namespace objc_isa
