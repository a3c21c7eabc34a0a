// The side tables: retain counts that an isa cannot hold, and the weak variables that point to each object.
// An object's address picks its table and its bucket, so a look-up reads a few words.
#pragma once

#include <vector>

#include "runtime-model/objc/members.h"
#include "runtime-model/objc/self_test.h"

namespace objc_isa {

// All zeros for an object with no entry. The flags are kept here only for a raw isa.
struct SideCount {
  uint64_t count = 0;
  bool weaklyReferenced = false;
  bool deallocating = false;
  bool pinned = false;  // The count overflowed, and is no longer kept.
};

Result<Tally> testCountMaps(const Runtime& runtime);
Result<Tally> testWeakTables(const Runtime& runtime);

class SideTables {
public:
  explicit SideTables(const Runtime& runtime);

  Result<SideCount> countOf(Address object) const;
  // The addresses of the variables, ascending.
  Result<std::vector<Address>> weakReferrersOf(Address object) const;
  // Of every object, ascending.
  Rows<Address> allWeakVariables() const;

private:
  Result<void> addWeakVariables(std::vector<Address>& variables) const;

  const Runtime& runtime_;
  Result<Address> tables_;
};

}  // namespace objc_isa
