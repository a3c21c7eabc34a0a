#pragma once

#include <string>
#include <string_view>

#include "decoder/support/bit_field.h"

namespace objc_isa {

// One field of a packed word, explained.
struct WordField {
  std::string_view name;
  BitField bits;
  uint64_t value = 0;
  std::string meaning;
};

}  // namespace objc_isa
