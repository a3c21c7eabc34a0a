// Works out which runtime a target has. libobjc's own header is asked, never the executable's or
// the core's. Where it names no published release, the self-test chooses among the likely layouts.
#pragma once

#include <string>
#include <vector>

#include "runtime-model/objc/self_test.h"

namespace objc_isa {

struct Overrides {
  std::optional<Variant> variant;
  std::optional<Version> version;

  bool operator==(const Overrides&) const = default;
};

struct Detection {
  enum class Basis : uint8_t { User, Header, Tested };

  Abi abi;
  Basis variantBasis = Basis::Header;
  Basis versionBasis = Basis::Header;
  std::optional<Version> statedVersion;
  std::vector<std::string_view> fromVariables;
  // What every answer from this target should be read with. Empty for a release that we know.
  std::optional<std::string> caveat;
};

OrError<Detection> detectRuntime(const Process& process, const Overrides& overrides);

// What libobjc exports for debuggers outranks our table. Gives the names of the parts that it settled.
std::vector<std::string_view> applyDebugVariables(const Libobjc& libobjc, Abi& abi);

}  // namespace objc_isa
