// Saves the part of a target that the commands need as a standard Mach-O core.
#pragma once

#include <functional>

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

enum class CaptureScope : bool { Reachable, WholeHeap };

struct Captured {
  size_t threads = 0;
  uint64_t unreadableBytes = 0;  // What it should have saved and could not read. In the file, they are unknown.
  uint64_t cleanBytes = 0;       // Writable, but left out because the system does not list them as written to.
};

// `write` is given the file's bytes in order.
OrError<Captured> capture(const Runtime& runtime, CaptureScope scope, const std::function<void(Bytes)>& write);

}  // namespace objc_isa
