// Where the fields of a class's four structures lie, and what their flags mean.
//
//   objc_class.bits -> class_ro_t                                    until the class is realized
//                   -> class_rw_t [-> class_rw_ext_t] -> class_ro_t  afterwards
#pragma once

#include <optional>
#include <span>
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

std::span<const FlagName> roFlagNames();
std::span<const FlagName> rwFlagNames();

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
