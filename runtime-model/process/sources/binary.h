// The binary in a bundle, and one slice of it, or else the reason why its Objective-C cannot be read and what to do.
#pragma once

#include <string>

#include "runtime-model/process/images/file_finder.h"

namespace objc_isa {

// With no `arch`, the slice that today's hardware would run.
OrError<BinaryFile> openSlice(const std::filesystem::path& path, std::string_view arch);
// The slice that would be loaded into the same process as `host`.
OrError<BinaryFile> openSliceFor(const std::filesystem::path& path, const macho::Header& host);

std::vector<std::string_view> archesOf(Bytes file);
// arm64 programs run against arm64e system libraries.
bool canLoad(std::optional<Cpu> host, std::optional<Cpu> library);
bool hasObjectiveC(const macho::Header& header);
// "an arm64 library for iOS, with chained fixups"
std::string describeBinary(const macho::Header& header);

// Where the code is in an .app, a .framework, an .xcframework or any other bundle.
struct Bundle {
  std::filesystem::path binary;
  std::vector<std::filesystem::path> embedded;  // The frameworks and libraries that it carries.
  std::filesystem::path neighbours;             // The folder in which its siblings would be.
  std::string choice;                           // Which of an .xcframework's builds was taken.
};

// A plain file is a bundle of one binary.
OrError<Bundle> openBundle(const std::filesystem::path& path, std::string_view arch);

}  // namespace objc_isa
