// A thread's pthread_t and its thread-specific data. No register in a core leads to them, so the pthread_t is found
// by its key 0, which points back to it. 64-bit processes only.
#pragma once

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

class ThreadData {
public:
  enum Key : uint8_t { MachPort = 3, ObjcData = 40, SyncData = 41 };

  explicit ThreadData(const Runtime& runtime) : runtime_(runtime) {}

  // Threads count from 0.
  Result<Address> pthreadOf(size_t thread) const;
  Result<uint64_t> specific(size_t thread, uint64_t key) const;

private:
  Result<Address> find(size_t thread) const;

  const Runtime& runtime_;
  mutable std::map<size_t, Result<Address>> pthreads_;
};

struct ThreadLocalVariable {
  size_t thread = 0;
  Address descriptor;  // In __thread_vars, where its symbol is.
  Address slot;
};

// Those of the images outside the shared cache, for each thread that has used them.
std::vector<ThreadLocalVariable> threadLocalVariables(const Runtime& runtime);

}  // namespace objc_isa
