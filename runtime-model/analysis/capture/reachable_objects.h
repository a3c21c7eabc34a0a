// Reads what a capture keeps of the user's data: the stacks, the app's globals, and the objects that they lead to.
#pragma once

#include "runtime-model/analysis/capture/recording_source.h"
#include "runtime-model/objc/runtime.h"

namespace objc_isa {

// `recording` reads from `source`. Each pointer is judged on `original`, so that a look at a freed block saves nothing.
void readReachableObjects(const Runtime& original, const Runtime& recording, const RecordingSource& source);

}  // namespace objc_isa
