#include "decoder/macho/function_starts.h"

namespace objc_isa::macho {

std::optional<uint64_t> functionStart(Bytes starts, uint64_t offset) {
  Cursor cursor(starts);
  uint64_t start = 0;
  for (uint64_t step = 0; (step = cursor.uleb128().value_or(0)) != 0 && step <= offset - start;) start += step;
  return start != 0 ? std::optional(start) : std::nullopt;
}

}  // namespace objc_isa::macho
