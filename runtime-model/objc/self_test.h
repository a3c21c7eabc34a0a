// Tries an Abi against the target's own classes and caches. A wrong layout does not add up.
#pragma once

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

struct Tally {
  uint32_t passed = 0;
  uint32_t tried = 0;

  void add(bool holds) {
    passed += holds ? 1 : 0;
    ++tried;
  }
  // A few failures are damage in the process, not a wrong layout.
  bool holds() const { return tried != 0 && passed * uint64_t{4} >= tried * uint64_t{3}; }
  bool isContradicted() const { return tried >= 4 && !holds(); }
};

struct SelfTest {
  Tally names;     // Realized classes whose class_rw_t leads to a name.
  Tally occupied;  // Caches that hold as many entries as they say.
  Tally placed;    // Caches whose entries are all where a probe would find them.
  Tally imps;      // Caches whose IMPs all decode to an address in some image.
  // Caches that the other known hash would have filled differently. Without one, `placed` proves nothing.
  uint32_t tellHashesApart = 0;

  static SelfTest run(const Process& process, const Abi& abi);

  uint32_t score() const { return names.passed + occupied.passed + placed.passed + imps.passed; }
  bool refutesCaches() const { return occupied.isContradicted() || placed.isContradicted() || imps.isContradicted(); }
};

}  // namespace objc_isa
