// References between objects, as a picture.
#pragma once

#include "commands/pictures/graph.h"
#include "runtime-model/analysis/heap/references.h"

namespace objc_isa {

// Each holder and each reference is drawn once. Only a strong reference has a solid line.
Graph graphOfLinks(const Runtime& runtime, std::span<const HeapLink> links);

}  // namespace objc_isa
