// Sets of addresses, as lists of ranges that are ascending and disjoint.
#pragma once

#include <algorithm>
#include <vector>

#include "decoder/support/address.h"

namespace objc_isa {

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
