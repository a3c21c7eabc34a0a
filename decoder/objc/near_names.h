#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace objc_isa {

// The few candidates that `typed` is most likely a slip for, best first: another case, a letter
// or two off, or a Swift name without its module.
std::vector<std::string> nearNames(std::string_view typed, const std::vector<std::string_view>& candidates);

}  // namespace objc_isa
