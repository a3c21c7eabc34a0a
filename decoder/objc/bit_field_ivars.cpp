#include "decoder/objc/bit_field_ivars.h"

#include <algorithm>

#include "decoder/support/bit_field.h"

namespace objc_isa {
namespace {

uint64_t firstBitAfter(uint64_t end, const BitFieldIvar& field) { return std::max(end, 8 * field.offset); }

}  // namespace

uint64_t extentOfBitFields(std::span<const BitFieldIvar> run) {
  uint64_t end = 0;
  for (const BitFieldIvar& field : run) end = firstBitAfter(end, field) + field.width;
  return alignUp(end, 8) / 8;
}

std::vector<TypedValue> decodeBitFields(std::span<const BitFieldIvar> run, Bytes bytes) {
  // The compiler leaves a gap only where a field would cross its type's boundary, and nothing writes to a gap.
  bool isShifted = false;
  std::vector<TypedValue> values;
  uint64_t end = 0;
  const auto isWritten = [&](uint64_t from, uint64_t to) {
    for (; from < to; ++from) {
      if (decodeBitField(bytes, from, 1).bits != 0) return true;
    }
    return false;
  };
  for (const BitFieldIvar& field : run) {
    const uint64_t first = firstBitAfter(end, field);
    const uint64_t unit = 8 * std::clamp<uint64_t>(field.unitSize, 1, 8);
    const bool wouldCross = (end % unit) + field.width > unit;
    isShifted |= first / 8 != field.offset || (first != end && !wouldCross) || isWritten(end, first);
    values.push_back(decodeBitField(bytes, first, field.width));
    end = first + field.width;
  }
  if (!isShifted && !isWritten(end, 8 * bytes.size())) return values;

  for (size_t index = 0; index < run.size(); ++index) {
    const uint64_t size = alignUp(run[index].width + 7, 8) / 8;
    const Bytes reach = clamp(bytes, run[index].offset, size);
    // Wherever it lies in these bytes, it is zero if they all are.
    if (reach.size() == size && std::ranges::none_of(reach, std::identity())) continue;
    values[index] = {};
    values[index].bytes = reach;
  }
  return values;
}

}  // namespace objc_isa
