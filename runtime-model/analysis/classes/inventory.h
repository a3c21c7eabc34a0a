// How many classes and categories each image lists, from the sizes of its sections alone.
#pragma once

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

struct ImageInventory {
  const Image* image = nullptr;
  uint64_t classes = 0;
  uint64_t categories = 0;
};

struct Inventory {
  std::vector<ImageInventory> images;  // In load order.
  ImageInventory total;                // Without the supplied libraries.
  std::optional<Fault> fault;
};

Inventory takeInventory(const Runtime& runtime);

}  // namespace objc_isa
