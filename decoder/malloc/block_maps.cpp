#include "decoder/malloc/block_maps.h"

#include <array>
#include <utility>

#include "decoder/support/bit_field.h"

namespace objc_isa::libmalloc {
namespace {

// Every instruction here shows in the time of `heap`. `units` is a copy, so that it stays in registers.
template <class Word>
void readPairsOf(Bytes map, const Units units, std::vector<Range>& inUse) {
  constexpr unsigned kBits = 8 * sizeof(Word);
  std::array<Range, 256> found;
  size_t count = 0;
  const auto flush = [&] { inUse.insert(inUse.end(), found.data(), found.data() + std::exchange(count, 0)); };
  Address start;
  uint64_t isInUse = 0;
  for (uint64_t unit = units.first - (units.first % kBits); unit < units.limit; unit += kBits) {
    auto starts = uint64_t{load<Word>(map, unit / 4)};
    const auto used = load<Word>(map, (unit / 4) + sizeof(Word));
    if (unit < units.first) starts &= ~lowBits(static_cast<unsigned>(units.first - unit));
    if (unit + kBits > units.limit) starts &= lowBits(static_cast<unsigned>(units.limit - unit));
    if (count + kBits > found.size()) flush();
    for (; starts != 0; starts &= starts - 1) {
      const auto bit = static_cast<unsigned>(std::countr_zero(starts));
      const Address next = units.base + ((unit + bit) * units.size);
      found[count] = {start, next - start};
      count += isInUse;
      start = next;
      isInUse = (used >> bit) & 1;
    }
  }
  flush();
  if (isInUse != 0) inUse.push_back({start, units.base + (units.limit * units.size) - start});
}

}  // namespace

bool readBitPairs(Bytes map, unsigned wordSize, const Units& units, std::vector<Range>& inUse) {
  if (units.first > units.limit || units.limit > map.size() / (uint64_t{2} * wordSize) * 8 * wordSize) return false;
  wordSize == 4 ? readPairsOf<uint32_t>(map, units, inUse) : readPairsOf<uint64_t>(map, units, inUse);
  return true;
}

bool readLengths(Bytes map, const Units& units, std::vector<Range>& inUse) {
  constexpr BitField kLength{0, 15};
  constexpr BitField kIsFree{15, 1};
  uint64_t unit = units.first;
  while (unit < units.limit) {
    const uint16_t entry = tryLoad<uint16_t>(map, 2 * unit).value_or(0);
    if (kLength.of(entry) == 0) return false;
    if (!kIsFree.isSet(entry)) inUse.push_back({units.base + (unit * units.size), entry * units.size});
    unit += kLength.of(entry);
  }
  return unit == units.limit;
}

}  // namespace objc_isa::libmalloc
