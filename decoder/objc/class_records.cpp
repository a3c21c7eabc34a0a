#include "decoder/objc/class_records.h"

#include <array>

namespace objc_isa {

std::span<const FlagName> roFlagNames() {
  static constexpr std::array kNames{
      FlagName{kRoMeta, "RO_META"},
      FlagName{kRoRoot, "RO_ROOT"},
      FlagName{1U << 2, "RO_HAS_CXX_STRUCTORS"},
      FlagName{1U << 4, "RO_HIDDEN"},
      FlagName{1U << 5, "RO_EXCEPTION"},
      FlagName{kRoHasSwiftInitializer, "RO_HAS_SWIFT_INITIALIZER"},
      FlagName{1U << 7, "RO_IS_ARC"},
      FlagName{1U << 8, "RO_HAS_CXX_DTOR_ONLY"},
      FlagName{1U << 9, "RO_HAS_WEAK_WITHOUT_ARC"},
      FlagName{1U << 10, "RO_FORBIDS_ASSOCIATED_OBJECTS"},
      FlagName{1U << 29, "RO_FROM_BUNDLE"},
  };
  return kNames;
}

// Bits 12 to 18 are left out: what they mean changes with the release and the CPU.
std::span<const FlagName> rwFlagNames() {
  static constexpr std::array kNames{
      FlagName{kRwRealized, "RW_REALIZED"},
      FlagName{kRwFuture, "RW_FUTURE"},
      FlagName{kRwInitialized, "RW_INITIALIZED"},
      FlagName{kRwInitializing, "RW_INITIALIZING"},
      FlagName{1U << 27, "RW_COPIED_RO"},
      FlagName{kRwConstructing, "RW_CONSTRUCTING"},
      FlagName{1U << 25, "RW_CONSTRUCTED"},
      FlagName{1U << 23, "RW_LOADED"},
      FlagName{1U << 22, "RW_INSTANCES_HAVE_ASSOCIATED_OBJECTS"},
      FlagName{1U << 21, "RW_HAS_INSTANCE_SPECIFIC_LAYOUT"},
      FlagName{1U << 20, "RW_FORBIDS_ASSOCIATED_OBJECTS"},
      FlagName{1U << 19, "RW_REALIZING"},  // Set on realizing, and never cleared.
      FlagName{1U << 2, "RW_NOPREOPT_SELS"},
      FlagName{1U << 1, "RW_NOPREOPT_CACHE"},
      FlagName{1U << 0, "RW_META"},
  };
  return kNames;
}

}  // namespace objc_isa
