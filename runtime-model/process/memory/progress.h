#pragma once

#include <cstdint>
#include <exception>
#include <functional>
#include <string_view>

namespace objc_isa {

// The user pressed Ctrl-C. It is thrown, because no half of an answer should outlive it.
struct Interrupted : std::exception {
  const char* what() const noexcept override { return "interrupted"; }
};

// Told of long work now and then. It may throw Interrupted.
using ProgressListener = std::function<void(std::string_view task, uint64_t done, uint64_t total)>;

}  // namespace objc_isa
