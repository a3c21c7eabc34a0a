// AutoreleasePoolPage: 16 bytes of magic, next, thread, parent, child, u32 depth, u32 high-water mark, entries.
#pragma once

#include <vector>

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

struct PoolSlot {
  Address address;
  Address object;  // Nil where a pool begins.
  uint32_t count = 1;
};

struct PoolPage {
  Address address;
  Address thread;  // A pthread_t.
  uint32_t depth = 0;
  std::vector<PoolSlot> slots;

  // The runtime wipes the magic when it frees a page.
  static bool startsAt(Bytes bytes) { return asText(bytes).starts_with("\xa1\xa1\xa1\xa1\x41UTORELEASE!"); }
  static Result<PoolPage> read(const Runtime& runtime, Address address);
};

}  // namespace objc_isa
