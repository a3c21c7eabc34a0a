#pragma once

#include <vector>

#include "runtime-model/process/process.h"

namespace objc_isa {

// Puts some of the target's images in the order in which the runtime took their categories:
// the launch and then each dlopen, every one from its last image to its first, so the executable wins.
// This is inferred. The runtime's own list of images is not exported.
void sortAsRuntimeLoads(const Process& process, std::vector<const Image*>& images);

}  // namespace objc_isa
