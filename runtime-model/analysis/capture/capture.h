// Saves the part of a target that the commands need as a standard Mach-O core.
#pragma once

#include <functional>

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

enum class CaptureScope : bool { Reachable, WholeHeap };

// `write` is given the file's bytes in order. Gives the number of threads saved.
OrError<size_t> capture(const Runtime& runtime, CaptureScope scope, const std::function<void(Bytes)>& write);

}  // namespace objc_isa
