#include "decoder/malloc/block_maps.h"

#include "decoder/support/bit_field.h"

namespace objc_isa::libmalloc {

bool readBitPairs(Bytes map, unsigned wordSize, const Units& units, std::vector<Range>& inUse) {
  const unsigned bits = 8 * wordSize;
  if (units.first >= units.limit) return units.first == units.limit;
  if (map.size() / (uint64_t{2} * wordSize) <= (units.limit - 1) / bits) return false;
  uint64_t start = units.first;
  bool isInUse = false;
  for (uint64_t word = units.first / bits; word * bits < units.limit; ++word) {
    uint64_t starts = loadWord(map, 2 * word * wordSize, wordSize);
    const uint64_t used = loadWord(map, ((2 * word) + 1) * wordSize, wordSize);
    if (word == units.first / bits) starts &= ~lowBits(static_cast<unsigned>(units.first % bits));
    if (word == units.limit / bits) starts &= lowBits(static_cast<unsigned>(units.limit % bits));
    for (; starts != 0; starts &= starts - 1) {
      const auto bit = static_cast<unsigned>(std::countr_zero(starts));
      if (isInUse) inUse.push_back(units.range(start, (word * bits) + bit));
      start = (word * bits) + bit;
      isInUse = ((used >> bit) & 1) != 0;
    }
  }
  if (isInUse) inUse.push_back(units.range(start, units.limit));
  return true;
}

bool readLengths(Bytes map, const Units& units, std::vector<Range>& inUse) {
  constexpr BitField kLength{0, 15};
  constexpr BitField kIsFree{15, 1};
  uint64_t unit = units.first;
  while (unit < units.limit) {
    const uint16_t entry = tryLoad<uint16_t>(map, 2 * unit).value_or(0);
    if (kLength.of(entry) == 0) return false;
    if (!kIsFree.isSet(entry)) inUse.push_back(units.range(unit, unit + entry));
    unit += kLength.of(entry);
  }
  return unit == units.limit;
}

}  // namespace objc_isa::libmalloc
