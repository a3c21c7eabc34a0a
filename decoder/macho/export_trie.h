#pragma once

#include <optional>
#include <string_view>

#include "decoder/support/bytes.h"

namespace objc_isa::macho {

// The offset from the image's header of an ordinary exported symbol.
// Re-exports, absolute symbols and resolvers give nothing.
std::optional<uint64_t> findExport(Bytes trie, std::string_view name);

}  // namespace objc_isa::macho
