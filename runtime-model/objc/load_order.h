#pragma once

#include <vector>

#include "runtime-model/target/target.h"

namespace objc_isa {

// Puts some of the target's images in the order in which the runtime took their categories:
// those present at launch from the last to the first, so the executable wins, then the rest as they came.
// This is inferred. The runtime's own list of images is not exported.
void sortAsRuntimeLoads(const Target& target, std::vector<const Image*>& images);

}  // namespace objc_isa
