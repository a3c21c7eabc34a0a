#pragma once

#include <random>

namespace objc_isa {

// The same sequence on every run, so that a failure can be repeated.
inline std::mt19937_64 seededRandom() { return std::mt19937_64(20270102); }  // NOLINT(cert-msc32-c,cert-msc51-cpp)

}  // namespace objc_isa
