// A Mach-O core from LLDB, the kernel or gcore. A truncated one opens, with a warning.
#pragma once

#include <filesystem>
#include <memory>

#include "runtime-model/process/memory/source.h"

namespace objc_isa {

OrError<std::unique_ptr<Source>> openCore(const std::filesystem::path& path);

}  // namespace objc_isa
