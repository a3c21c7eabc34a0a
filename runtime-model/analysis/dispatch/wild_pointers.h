// Whether following a pointer would fault. `dispatch` and `verify` both ask here, so they agree on what is fatal.
#pragma once

#include <unordered_set>

#include "runtime-model/objc/tables/block_imps.h"

namespace objc_isa {

class WildPointers {
public:
  explicit WildPointers(const Runtime& runtime) : runtime_(runtime), process_(runtime.process()) {}

  // Reads nothing for an address in an image.
  bool includes(Address address) {
    const Address page = address.alignedDown(kSmallestPage);
    if (page == lastMapped_ || !process_.hasRun() || process_.inSharedCache(address)) return false;
    // A core can lack the trampolines' code, which is no image's, and still have the page that holds their blocks.
    if (!mapped_.contains(page) && isUnmapped(address)) return !blockImpAt(runtime_, address);
    lastMapped_ = *mapped_.insert(page).first;
    return false;
  }

private:
  bool isUnmapped(Address address) const {
    return process_.absenceAt(address) == Absence::Unmapped && process_.readSome(address).empty();
  }

  const Runtime& runtime_;
  const Process& process_;
  std::unordered_set<Address> mapped_;
  std::optional<Address> lastMapped_;
};

}  // namespace objc_isa
