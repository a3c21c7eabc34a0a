#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "decoder/support/result.h"

namespace objc_isa {

// Splits a line as a POSIX shell would, with its quotes, backslashes and # comments, but expands nothing.
OrError<std::vector<std::string>> splitShellWords(std::string_view line);

// LLDB does not expand a leading ~ for us, as a shell would.
std::filesystem::path expandHome(std::string_view path);

}  // namespace objc_isa
