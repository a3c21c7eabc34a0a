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
  void add(const Tally& other) {
    passed += other.passed;
    tried += other.tried;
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
  // Classes whose class_rw_t leads to a sibling. With little of the heap, nothing else tells its layouts apart.
  uint32_t siblings = 0;

  static SelfTest run(const Process& process, const Abi& abi);

  uint32_t score() const { return siblings + names.passed + occupied.passed + placed.passed + imps.passed; }
  bool refutesCaches() const { return occupied.isContradicted() || placed.isContradicted() || imps.isContradicted(); }
};

// Tries a sample of one table's entries against its layout.
using TableTest = Result<Tally> (*)(const Runtime&);

// What looks like damage may as well be a layout that has changed.
inline bool hasFailed(const Process& process, const Result<Tally>& tally) {
  // A table that cannot be found has no address.
  return tally ? tally->passed != tally->tried : tally.failure().address && process.isDamage(tally.failure());
}

// On a version that has never been run, a table is read only once it has passed its test.
template <TableTest Test>
Result<void> requireConsistent(const Runtime& runtime, const char* subject) {
  struct Verdict {
    explicit Verdict(const Runtime& tested) : isFailure(hasFailed(tested.process(), Test(tested))) {}
    bool isFailure;
  };
  if (!runtime.abi().isUntried || !runtime.memo<Verdict>().isFailure) return {};
  return Fault::unsupported(Address(), subject, "does not add up in the layout that objc-isa expects of this version");
}

}  // namespace objc_isa
