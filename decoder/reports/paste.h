// Undoes what editors, mail and chat do to a report.
#pragma once

#include <string>
#include <string_view>

namespace objc_isa::crash {

// UTF-8 with plain spaces and line feeds, no colours, no quote marks in the margin, and cut lines joined again.
std::string cleanPaste(std::string_view bytes);

// JSON allows no line break inside a string or a number, so a wrapped document is put on one line.
std::string unwrapJson(std::string_view text);

}  // namespace objc_isa::crash
