// What we look up in libobjc that it does not export. A capture saves each, so add to the list too.
#pragma once

#include <array>
#include <string_view>

namespace objc_isa {

constexpr std::string_view kForwardingImpSymbol = "__objc_msgForward_impcache";
constexpr std::string_view kSmallMethodImpMapSymbol = "__ZN4objcL17smallMethodIMPMapE";
constexpr std::string_view kSideTablesMapSymbol = "__ZN12_GLOBAL__N_113SideTablesMapE";
constexpr std::string_view kSideTableBufSymbol = "__ZN12_GLOBAL__N_112SideTableBufE";
constexpr std::string_view kAssociationsSymbol = "__ZN4objc19AssociationsManager11_mapStorageE";
constexpr std::string_view kAbortMessageSymbol = "___crashreporter_info__";  // On iOS.
constexpr std::string_view kRuntimeLockSymbol = "_runtimeLock";
constexpr std::string_view kProtocolMapSymbol = "__ZZL9protocolsvE12protocol_map";
constexpr std::string_view kTrampolinePagesSymbol = "__ZL13HeadPageGroup";

constexpr std::array kLibobjcLocalSymbols{kForwardingImpSymbol, kSmallMethodImpMapSymbol, kSideTablesMapSymbol,
                                          kSideTableBufSymbol,  kAssociationsSymbol,      kRuntimeLockSymbol,
                                          kProtocolMapSymbol,   kTrampolinePagesSymbol,   kAbortMessageSymbol};

}  // namespace objc_isa
