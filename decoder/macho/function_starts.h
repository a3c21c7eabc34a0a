// LC_FUNCTION_STARTS, which survives stripping. Without it, the symbol before an address may be another function's.
#pragma once

#include <optional>

#include "decoder/support/bytes.h"

namespace objc_isa::macho {

// The start of the function that holds `offset`. Both are counted from the header.
std::optional<uint64_t> functionStart(Bytes starts, uint64_t offset);

}  // namespace objc_isa::macho
