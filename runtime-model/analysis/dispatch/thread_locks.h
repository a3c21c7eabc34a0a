// Who holds and who waits for each @synchronized lock and +initialize. A thread lists a lock in its own data before
// it takes it, and the lock records its owner, so a thread that lists another's lock is waiting for it.
#pragma once

#include "runtime-model/objects/identity.h"

namespace objc_isa {

// A locked object, or a class that is being initialized.
struct Locked {
  Address address;
  std::string label;

  bool operator==(const Locked&) const = default;
};

// Threads count from 0.
struct ThreadLocks {
  size_t thread = 0;
  std::string unknownBecause;  // If set, the rest is empty.
  std::vector<Locked> holds;
  std::vector<Locked> initializes;
  std::optional<Locked> waitsForLock;
  std::optional<Locked> waitsForInitialize;
  std::optional<size_t> waitsForThread;
};

struct Locks {
  std::vector<ThreadLocks> threads;
  std::vector<std::vector<size_t>> deadlocks;  // Each thread waits for the next, and the last for the first.
  std::vector<std::string> notes;
};

Locks readLocks(const Runtime& runtime);

struct PendingInitialize {
  ClassRef cls;
  std::optional<size_t> thread;  // Absent if it cannot be told.
};

// The +initialize that is running, and must return before a message to `cls` can go on from any other thread.
std::optional<PendingInitialize> initializeInProgress(const Class& cls);

}  // namespace objc_isa
