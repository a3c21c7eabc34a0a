// The local symbols of libobjc at which its hidden tables start.
#pragma once

#include <string_view>

namespace objc_isa {

constexpr std::string_view kSideTablesMapSymbol = "__ZN12_GLOBAL__N_113SideTablesMapE";
constexpr std::string_view kSideTableBufSymbol = "__ZN12_GLOBAL__N_112SideTableBufE";
constexpr std::string_view kAssociationsSymbol = "__ZN4objc19AssociationsManager11_mapStorageE";

}  // namespace objc_isa
