#pragma once

#include "decoder/macho/cache_header.h"
#include "decoder/macho/symbol_table.h"

namespace objc_isa::macho {

// The symbols that a shared cache keeps apart for the image at `imageOffset` from its base.
std::optional<SymbolTable> localSymbols(Bytes file, const CacheHeader& header, uint64_t imageOffset, unsigned wordSize);

}  // namespace objc_isa::macho
