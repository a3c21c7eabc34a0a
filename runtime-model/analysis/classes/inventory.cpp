#include "runtime-model/analysis/classes/inventory.h"

namespace objc_isa {

Inventory takeInventory(const Runtime& runtime) {
  Inventory inventory;
  for (const Image& image : runtime.process().images()) {
    const auto count = [&](std::string_view section) -> uint64_t {
      const auto range = image.section(section);
      if (!range) inventory.fault = range.failure();
      return range ? range->size / runtime.abi().wordSize : 0;
    };
    const ImageInventory counts{&image, count("__objc_classlist"), count("__objc_catlist") + count("__objc_catlist2")};
    inventory.images.push_back(counts);
    if (image.listed().isSupplied) continue;
    inventory.total.classes += counts.classes;
    inventory.total.categories += counts.categories;
  }
  return inventory;
}

}  // namespace objc_isa
