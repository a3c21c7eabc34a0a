// LC_FUNCTION_STARTS, which survives stripping. Without it, the symbol before an address may be another function's.
#pragma once

#include "decoder/macho/header.h"

namespace objc_isa::crash {

// From a header and its load commands.
std::optional<macho::FileRange> functionStartsRange(Bytes image);

// The start of the function that holds `offset`. Both are counted from the header.
std::optional<uint64_t> functionStart(Bytes starts, uint64_t offset);

}  // namespace objc_isa::crash
