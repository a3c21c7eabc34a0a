// The one place that tells what a file is, by its content.
#pragma once

#include <memory>

#include "runtime-model/process/memory/source.h"

namespace objc_isa {

OrError<std::unique_ptr<Source>> openSource(const std::filesystem::path& path, const FileOptions& options);

// Whether a file that starts so holds a stopped process, as a core does.
bool isSavedProcess(Bytes start);
bool isReportFile(const std::filesystem::path& path);

}  // namespace objc_isa
