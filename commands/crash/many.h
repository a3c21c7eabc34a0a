// Many reports or cores at once. They go through in rounds, so memory does not grow with their number.
#pragma once

#include "commands/framework/command.h"

namespace objc_isa::crash {

// Each path is a file, or a folder to search to any depth.
OrError<Status> examineMany(const Invocation& call, const std::vector<std::string>& paths, size_t jobs);

}  // namespace objc_isa::crash
