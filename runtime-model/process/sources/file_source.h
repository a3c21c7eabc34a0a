// A binary, a bundle or a shared cache, as it would lie in memory before any of its code had run.
// The first binary keeps the addresses that it was linked with, and the others follow it.
#pragma once

#include "runtime-model/process/memory/source.h"
#include "runtime-model/process/sources/load_plan.h"

namespace objc_isa {

// A core too: the content decides.
OrError<std::unique_ptr<Source>> openAnyFile(const std::filesystem::path& path, const FileOptions& options);
// One slice, whatever it holds, without the libraries that it links.
OrError<std::unique_ptr<Source>> openAlone(const BinaryFile& binary);

}  // namespace objc_isa
