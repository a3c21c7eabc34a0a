// A class's structures, field by field, as they lie in memory.
#pragma once

#include <vector>

#include "runtime-model/objc/class.h"

namespace objc_isa {

struct RawField {
  std::string_view name;
  unsigned offset = 0;
  unsigned size = 0;
  uint64_t value = 0;  // As stored: signed, tagged or packed.
  std::string meaning;
};

struct RawStruct {
  std::string_view type;
  Address address;
  std::vector<RawField> fields;
};

// objc_class first, then as far as `bits` can be followed.
std::vector<RawStruct> anatomyOf(const Runtime& runtime, const ObjcClass& header);

}  // namespace objc_isa
