// Where the fields of a class's four structures lie, and what their flags mean.
//
//   objc_class.bits -> class_ro_t                                    until the class is realized
//                   -> class_rw_t [-> class_rw_ext_t] -> class_ro_t  afterwards
#pragma once

#include <array>
#include <string_view>

#include "decoder/objc/abi.h"

namespace objc_isa {

constexpr uint32_t kRoMeta = 1U << 0;
constexpr uint32_t kRoRoot = 1U << 1;
constexpr uint32_t kRoHasSwiftInitializer = 1U << 6;

// The top two are clear in a class_ro_t from a compiler, which is how the two structures are told apart.
constexpr uint32_t kRwRealized = 1U << 31;
constexpr uint32_t kRwFuture = 1U << 30;
constexpr uint32_t kRwInitialized = 1U << 29;
constexpr uint32_t kRwInitializing = 1U << 28;
constexpr uint32_t kRwConstructing = 1U << 26;

struct FlagName {
  uint32_t bit;
  std::string_view name;
};

inline constexpr std::array kRoFlagNames{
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

// Bits 12 to 18 are left out: what they mean changes with the release and the CPU.
inline constexpr std::array kRwFlagNames{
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

struct ObjcClassOffsets {
  unsigned superclass, cache, bits, size;
  explicit ObjcClassOffsets(const Abi& abi)
      : superclass(abi.wordSize), cache(2 * abi.wordSize), bits(4 * abi.wordSize), size(5 * abi.wordSize) {}
};

struct ClassRoOffsets {
  static constexpr unsigned kInstanceStart = 4;
  static constexpr unsigned kInstanceSize = 8;
  unsigned ivarLayout, name, baseMethods, baseProtocols, ivars, weakIvarLayout, baseProperties, size;
  explicit ClassRoOffsets(const Abi& abi)
      : ivarLayout(8 + abi.wordSize),
        name(ivarLayout + abi.wordSize),
        baseMethods(name + abi.wordSize),
        baseProtocols(baseMethods + abi.wordSize),
        ivars(baseProtocols + abi.wordSize),
        weakIvarLayout(ivars + abi.wordSize),
        baseProperties(weakIvarLayout + abi.wordSize),
        size(baseProperties + abi.wordSize) {}
};

// ro and the three list arrays: all of class_rw_ext_t that we read, and the middle of the old class_rw_t.
struct ClassListsOffsets {
  unsigned methods, properties, protocols, size;
  explicit ClassListsOffsets(const Abi& abi)
      : methods(abi.wordSize), properties(2 * abi.wordSize), protocols(3 * abi.wordSize), size(4 * abi.wordSize) {}
};

struct ClassRwOffsets {
  static constexpr unsigned kRo = 8;  // ro_or_rw_ext, where bit 0 marks the extension.
  unsigned firstSubclass, nextSiblingClass, size;
  explicit ClassRwOffsets(const Abi& abi)
      : firstSubclass(kRo + (abi.classes.hasRwExt ? abi.wordSize : ClassListsOffsets(abi).size)),
        nextSiblingClass(firstSubclass + abi.wordSize),
        size(abi.classes.hasSubclassLinks ? nextSiblingClass + abi.wordSize : firstSubclass) {}
};

}  // namespace objc_isa
