// Who keeps an object's retain count, and what it is.
#pragma once

#include "runtime-model/objc/class.h"

namespace objc_isa {

bool isBlockClass(std::string_view name);
// Blocks, and the objects of Core Foundation, libdispatch and Swift: the runtime neither makes nor counts them.
bool isForeign(const Class& cls);
// Whether an instance may start with a plain pointer to the class.
bool allowsRawIsa(const Class& cls);
// False also before +initialize, when the runtime has yet to look.
bool hasDefaultRetainRelease(const Class& cls);

// Each part is absent where it cannot be told.
struct RetainCount {
  std::optional<uint64_t> count;
  bool isExact = false;  // Otherwise it is a lower bound.
  // The class has its own retain or release, which may count elsewhere than `count`. Absent if it may have.
  std::optional<bool> isOverridden = false;
  std::optional<bool> deallocating;
  std::optional<bool> weaklyReferenced;
  std::vector<std::string> notes;
  std::optional<uint64_t> unowned, weak;  // Swift counts these references too.
  bool isUnknownToObjc = false;           // Swift vouches that no table of libobjc's has it.

  // What the isa alone tells.
  static RetainCount of(const Isa& isa) {
    return {isa.inlineCount, isa.countIsExact, false, isa.deallocating, isa.weaklyReferenced, {}, {}, {}};
  }

  void keptByClass(uint64_t own) {
    count = own;
    isExact = true;
    isOverridden.reset();
    notes.clear();
  }
};

// The runtime's own count. The side table is read only if the isa says to.
RetainCount readRetainCount(const Runtime& runtime, uint64_t pointer, const Isa& isa);

}  // namespace objc_isa
