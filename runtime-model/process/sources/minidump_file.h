// A minidump. Most hold only the threads' stacks, and whatever one lacks is unknown.
#pragma once

#include <memory>

#include "runtime-model/process/memory/source.h"

namespace objc_isa {

OrError<std::unique_ptr<Source>> openMinidump(const std::filesystem::path& path, const FileOptions& options);

}  // namespace objc_isa
