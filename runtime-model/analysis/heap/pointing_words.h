// Every word of the process that points into a range, and whose each is.
#pragma once

#include "runtime-model/analysis/heap/roots.h"

namespace objc_isa {

// By address, the registers first. Words in free blocks are left out.
std::vector<HeapLink> findPointingWords(References& references, Roots& roots, Range object,
                                        std::vector<std::string>& notes);

}  // namespace objc_isa
