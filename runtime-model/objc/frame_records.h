// The chain of a thread's frames, as its stack holds it.
#pragma once

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

// Two 64-bit slots, on arm64_32 too: the caller's record, and where to return. Every Apple ABI keeps their chain.
struct FrameRecord {
  static constexpr uint64_t kSize = 16;
  Address address, returnAddress;
};

// The newest first.
std::vector<FrameRecord> frameRecordsOf(const Runtime& runtime, const Thread& thread, size_t limit);

}  // namespace objc_isa
