// Text from a target stays text.
#pragma once

#include <string>
#include <string_view>

namespace objc_isa {

inline bool isPrintableAscii(std::string_view text) {
  bool printable = true;
  for (const char letter : text) printable &= static_cast<unsigned char>(letter - ' ') <= '~' - ' ';
  return printable;
}

enum class Controls : bool { Escape, Keep };

// Printable Unicode is left alone. Anything else, invalid UTF-8 included, becomes \x1b or \u202e.
// Controls::Keep leaves the bytes below a space to a format with its own escapes for them.
std::string escaped(std::string_view text, Controls controls = Controls::Escape);

}  // namespace objc_isa
