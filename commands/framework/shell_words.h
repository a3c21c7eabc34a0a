#pragma once

#include <string>
#include <vector>

#include "decoder/support/result.h"

namespace objc_isa {

// Splits a line as a POSIX shell would, with its quotes, backslashes and # comments, but expands nothing.
OrError<std::vector<std::string>> splitShellWords(std::string_view line);

}  // namespace objc_isa
