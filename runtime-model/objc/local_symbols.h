// What we look up in libobjc that it does not export. A capture saves each, so add to the list too.
#pragma once

#include <array>
#include <string_view>

namespace objc_isa {

constexpr std::string_view kForwardingImpSymbol = "__objc_msgForward_impcache";
constexpr std::string_view kSmallMethodImpMapSymbol = "__ZN4objcL17smallMethodIMPMapE";

constexpr std::array kLibobjcLocalSymbols{kForwardingImpSymbol, kSmallMethodImpMapSymbol};

}  // namespace objc_isa
