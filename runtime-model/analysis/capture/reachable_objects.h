// Reads, through `recording`, the objects that a capture keeps. `original` is the same runtime with its files.
#pragma once

#include "runtime-model/analysis/capture/recording_source.h"

namespace objc_isa {

// The stacks, the app's globals, and the objects that they lead to. Each pointer is judged on `original`, so that a
// look at a freed block saves nothing.
void readReachableObjects(const Runtime& original, const Runtime& recording, const RecordingSource& source);

}  // namespace objc_isa
