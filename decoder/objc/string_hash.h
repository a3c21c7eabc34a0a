#pragma once

#include <cstdint>
#include <string_view>

namespace objc_isa {

// Bob Jenkins's 64-bit "lookup8" hash, which keys the shared cache's selector and class tables.
uint64_t lookup8(std::string_view key, uint64_t salt);

}  // namespace objc_isa
