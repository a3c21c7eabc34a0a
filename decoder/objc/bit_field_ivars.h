// A run of bit-field ivars. The runtime records the byte in which each starts but not the bit, and leaves out the
// unnamed ones. So each is taken to follow the one before, unless the offsets or the bytes show that it does not.
#pragma once

#include "decoder/objc/typed_value.h"

namespace objc_isa {

struct BitFieldIvar {
  uint64_t offset = 0;    // In bytes, from the first of the run.
  uint64_t unitSize = 0;  // Of its declared type.
  uint64_t width = 0;
};

// In bytes.
uint64_t extentOfBitFields(std::span<const BitFieldIvar> run);
// One value for each. It is Opaque where the field cannot be placed.
std::vector<TypedValue> decodeBitFields(std::span<const BitFieldIvar> run, Bytes bytes);

}  // namespace objc_isa
