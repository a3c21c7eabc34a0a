// The maps in which libmalloc records blocks of many sizes. Each adds the blocks in use, ascending.
#pragma once

#include <vector>

#include "decoder/support/address.h"
#include "decoder/support/bytes.h"

namespace objc_isa::libmalloc {

// The units from `first` to `limit` of those that start at `base`.
struct Units {
  Address base;
  uint64_t size = 0;
  uint64_t first = 0;
  uint64_t limit = 0;
};

// Pairs of words, with a bit for each unit: the first word marks where blocks start, and the second which of those
// are in use. A block ends at the next start. Each is false if the map cannot be one that libmalloc wrote.
bool readBitPairs(Bytes map, unsigned wordSize, const Units& units, std::vector<Range>& inUse);

// 16 bits for each unit. Where a block starts they hold its length, and bit 15 if it is free.
bool readLengths(Bytes map, const Units& units, std::vector<Range>& inUse);

}  // namespace objc_isa::libmalloc
