#pragma once

#include <functional>

#include "commands/framework/command.h"

namespace objc_isa {

// The images that --image chooses: the one of that name or path, or else those that match it as a pattern.
OrError<std::function<bool(const Image*)>> imagesMatching(const Process& process, const std::string& pattern);

}  // namespace objc_isa
