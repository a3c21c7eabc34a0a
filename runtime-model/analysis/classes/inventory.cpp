#include "runtime-model/analysis/classes/inventory.h"

#include <algorithm>

#include "runtime-model/objc/swift_classes.h"

namespace objc_isa {
namespace {

// Swift's. In the shared cache, reading every type would cost far more than the rest of the count.
uint64_t unlistedClassesIn(const Runtime& runtime, const Image& image) {
  if (runtime.process().inSharedCache(image.address())) return 0;
  const std::vector<Address>& late = runtime.swiftClasses().lateClassesOf(image).rows;
  if (late.empty()) return 0;
  std::vector<Address> listed = runtime.pointersIn(image, "__objc_classlist", "").valueOr({});
  std::ranges::sort(listed);
  return std::ranges::count_if(late, [&](Address cls) { return !std::ranges::binary_search(listed, cls); });
}

}  // namespace

Inventory takeInventory(const Runtime& runtime) {
  Inventory inventory;
  for (const Image& image : runtime.process().images()) {
    const auto count = [&](std::string_view section) -> uint64_t {
      const auto range = image.section(section);
      if (!range) inventory.fault = range.failure();
      return range ? range->size / runtime.abi().wordSize : 0;
    };
    const ImageInventory counts{&image, count("__objc_classlist") + unlistedClassesIn(runtime, image),
                                count("__objc_catlist") + count("__objc_catlist2")};
    inventory.images.push_back(counts);
    if (image.listed().isSupplied) continue;
    inventory.total.classes += counts.classes;
    inventory.total.categories += counts.categories;
  }
  return inventory;
}

}  // namespace objc_isa
