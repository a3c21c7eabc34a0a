// What Tab offers, in every shell and in LLDB.
#pragma once

#include "commands/framework/host.h"

namespace objc_isa {

struct Completion {
  std::string word;
  std::string_view help;
};

// For the last of the words after "objc-isa", which may be empty. There are none for a path, which a host does better.
std::vector<Completion> complete(Host& host, std::span<const std::string> words);
// The same for a shell's line, as far as the cursor.
std::vector<Completion> completeLine(Host& host, std::string_view line);

}  // namespace objc_isa
