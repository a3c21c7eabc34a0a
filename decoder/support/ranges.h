// Sets of addresses, as lists of ranges that are ascending and disjoint.
#pragma once

#include <algorithm>
#include <vector>

#include "decoder/support/address.h"

namespace objc_isa {

// Null if none of them holds it.
inline const Range* rangeAt(const std::vector<Range>& ranges, Address address) {
  const auto range = std::ranges::upper_bound(ranges, address, {}, &Range::end);
  return range != ranges.end() && range->contains(address) ? &*range : nullptr;
}

// Appends a range, as part of the last if it starts inside that or at its end.
inline void extend(std::vector<Range>& ranges, Range range) {
  if (ranges.empty() || range.start - ranges.back().start > ranges.back().size) return ranges.push_back(range);
  ranges.back().size = std::max(ranges.back().end(), range.end()) - ranges.back().start;
}

inline std::vector<Range> without(const std::vector<Range>& some, const std::vector<Range>& others) {
  std::vector<Range> rest;
  for (const Range range : some) {
    Address start = range.start;
    for (auto other = std::ranges::upper_bound(others, start, {}, &Range::end);
         other != others.end() && other->start < range.end(); ++other) {
      if (start < other->start) rest.push_back({start, other->start - start});
      start = other->end();
    }
    if (start < range.end()) rest.push_back({start, range.end() - start});
  }
  return rest;
}

inline std::vector<Range> overlapOf(const std::vector<Range>& some, const std::vector<Range>& others) {
  return without(some, without(some, others));
}

}  // namespace objc_isa
