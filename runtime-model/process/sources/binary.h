// One slice of a Mach-O file, or else the reason why its Objective-C cannot be read and what to do.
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

}  // namespace objc_isa
