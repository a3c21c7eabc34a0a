// A Mach-O core from LLDB, the kernel or gcore. A truncated one opens, with a warning.
#pragma once

#include <memory>

#include "runtime-model/process/memory/source.h"

namespace objc_isa {

bool isCore(Bytes start);
OrError<std::unique_ptr<Source>> openCore(const std::filesystem::path& path, const FileOptions& options = {});

}  // namespace objc_isa
