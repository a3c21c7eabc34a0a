// What the kernel and a crash reporter say of a process that died.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace objc_isa {

// Each number is 0 where it is not known.
struct MachException {
  static constexpr uint32_t kCrash = 10;  // EXC_CRASH

  uint64_t type = 0;  // EXC_BAD_ACCESS is 1.
  uint64_t code = 0;
  std::optional<uint64_t> address;
  uint64_t signal = 0;
  size_t thread = 0;  // From 0.
};

// Each key and its text. An image's abort message has no key.
using Annotations = std::vector<std::pair<std::string, std::string>>;

}  // namespace objc_isa
