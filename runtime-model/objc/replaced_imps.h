// A small method's list is read-only, so swizzling one leaves the list as it was and records the
// new IMP in objc::smallMethodIMPMap. That map is a local symbol, which a stripped libobjc lacks.
#pragma once

#include <unordered_map>

#include "runtime-model/objc/self_test.h"

namespace objc_isa {

Result<Tally> testReplacedImps(const Runtime& runtime);

class ReplacedImps {
public:
  explicit ReplacedImps(const Runtime& runtime);

  // Why the map could not be read, or empty.
  const std::string& unavailableBecause() const { return unavailableBecause_; }
  std::optional<Address> find(Address method) const {
    const auto found = imps_.find(method);
    return found == imps_.end() ? std::nullopt : std::optional(found->second);
  }

private:
  Result<void> read(const Runtime& runtime);

  std::unordered_map<Address, Address> imps_;
  std::string unavailableBecause_;
};

}  // namespace objc_isa
