// Associated objects: a map from each owner to a map from key to policy and value. Its root is a local symbol.
#pragma once

#include "runtime-model/objc/members.h"
#include "runtime-model/objc/self_test.h"

namespace objc_isa {

struct Association {
  Address owner;
  Address key;
  uint64_t policy = 0;
  uint64_t value = 0;
  Address slot;  // Where the value is stored.

  bool isStrong() const { return (policy & 0xff) != 0; }
  // "assign", "retain, nonatomic"
  std::string policyName() const;
};

Result<Tally> testAssociations(const Runtime& runtime);

// By key.
Result<std::vector<Association>> associationsOf(const Runtime& runtime, Address owner);
// By owner, then key.
Rows<Association> allAssociations(const Runtime& runtime);

}  // namespace objc_isa
