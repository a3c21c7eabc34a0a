// AutoreleasePoolPage: 16 bytes of magic, next, thread, parent, child, u32 depth, u32 high-water mark, entries.
#pragma once

#include <vector>

#include "runtime-model/objc/self_test.h"

namespace objc_isa {

struct PoolSlot {
  Address address;
  Address object;  // Nil where a pool begins.
  uint32_t count = 1;
};

// Against the offsets and the mask that libobjc exports.
Result<Tally> testPoolPages(const Runtime& runtime);

struct PoolPage {
  Address address;
  Address thread;  // A pthread_t.
  Address parent, child;
  uint32_t depth = 0;
  bool hasMagic = false;
  std::vector<PoolSlot> slots;

  // By its magic, or where that is overwritten, by a header that only a page with entries has.
  static bool startsAt(const Abi& abi, Address address, Bytes bytes);
  static Result<PoolPage> read(const Runtime& runtime, Address address);
};

}  // namespace objc_isa
