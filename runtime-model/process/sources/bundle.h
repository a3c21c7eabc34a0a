// Where the code is in an .app, a .framework, an .xcframework or any other bundle.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "decoder/support/result.h"

namespace objc_isa {

struct Bundle {
  std::filesystem::path binary;
  std::vector<std::filesystem::path> embedded;  // The frameworks and libraries that it carries.
  std::filesystem::path neighbours;             // The folder in which its siblings would be.
  std::string choice;                           // Which of an .xcframework's builds was taken.
};

// A plain file is a bundle of one binary.
OrError<Bundle> openBundle(const std::filesystem::path& path, std::string_view arch);

}  // namespace objc_isa
