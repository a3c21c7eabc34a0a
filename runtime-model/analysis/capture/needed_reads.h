// Asks `recording` what the commands could, for the sake of the reads. `original` is the same runtime with its files.
#pragma once

#include "runtime-model/analysis/capture/recording_source.h"

namespace objc_isa {

// Classes, caches, protocols and the tables that find them. Gives the IMPs that are worth a symbol.
std::vector<Address> rehearseRuntime(const Runtime& recording, const Runtime& original);

}  // namespace objc_isa
