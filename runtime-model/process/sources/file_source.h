// A binary, a bundle or a shared cache, as it would lie in memory before any of its code had run.
// The first binary keeps the addresses that it was linked with, and the others follow it.
#pragma once

#include <memory>

#include "runtime-model/process/images/file_finder.h"
#include "runtime-model/process/memory/source.h"

namespace objc_isa {

// One slice, whatever it holds, without the libraries that it links.
OrError<std::unique_ptr<Source>> openAlone(const BinaryFile& binary);
OrError<std::unique_ptr<Source>> openBinaryOrBundle(const std::filesystem::path& path, const FileOptions& options);
OrError<std::unique_ptr<Source>> openSharedCacheFile(const std::filesystem::path& path, const FileOptions& options);

}  // namespace objc_isa
