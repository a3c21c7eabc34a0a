#include "commands/output/escape.h"

#include <fmt/format.h>

#include <algorithm>

namespace objc_isa {

// fmt's debug form would escape quotes and backslashes too, so it sees only the runs that need it.
std::string escaped(std::string_view text, Controls controls) {
  const auto isSafe = [&](unsigned char byte) { return byte <= '~' && (byte >= ' ' || controls == Controls::Keep); };
  std::string result;
  for (auto at = text.begin(); at != text.end();) {
    const auto unsafe = std::find_if_not(at, text.end(), isSafe);
    const auto next = std::find_if(unsafe, text.end(), isSafe);
    // fmt 9 reads a few bytes ahead of a sequence that is cut short, which the padding makes harmless.
    const std::string quoted = fmt::format("{:?}", std::string(unsafe, next) + "    ");
    result.append(at, unsafe).append(quoted, 1, quoted.size() - 6);
    at = next;
  }
  return result;
}

}  // namespace objc_isa
