// The objc4 releases, and the Abi of each.
#pragma once

#include <span>
#include <string_view>

#include "decoder/objc/abi.h"
#include "decoder/support/result.h"

namespace objc_isa {

struct Release {
  Version version;
  Version lastUpdate;  // The last one with the same layouts.
  std::string_view systems;
  // An exported symbol that first appears here, which dates a libobjc that does not state its version.
  std::string_view firstExport;
  // What changed since the row before.
  void (*apply)(Abi&);
};

// The rows after this one have no source to be read from.
constexpr Version kLastPublished{951, 1};

// Oldest first.
std::span<const Release> releases();
// The newest release that is not newer than `version`; the oldest, for anything before it.
const Release& releaseOf(Version version);
// False between two rows and past the last published, where a change may have shipped that we have not seen.
bool isPublished(Version version);
Version newestVersion();
OrError<void> refuseIfTooOld(Version version);

Abi makeAbi(Variant variant, Version version);

}  // namespace objc_isa
