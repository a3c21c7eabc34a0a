#include "runtime-model/objc/load_order.h"

#include <algorithm>
#include <unordered_map>

namespace objc_isa {
namespace {

// The last image that the executable links, directly or through the others in `images`.
const Image* lastLinkedImage(const Target& target, const std::vector<const Image*>& images) {
  std::unordered_map<std::string_view, const Image*> unreached;
  for (const Image* image : images) unreached.emplace(image->name(), image);
  std::vector<const Image*> reached{&*target.images().begin()};
  for (size_t index = 0; index < reached.size(); ++index) {
    if (reached[index]->header() == nullptr) continue;
    for (const macho::Dylib& dylib : reached[index]->header()->dylibs) {
      const auto node = unreached.extract(dylib.path.substr(dylib.path.rfind('/') + 1));
      if (node) reached.push_back(node.mapped());
    }
  }
  return std::ranges::max(reached);
}

}  // namespace

// An ImageList is contiguous and in dyld's order, so its pointers compare as load positions.
void sortAsRuntimeLoads(const Target& target, std::vector<const Image*>& images) {
  if (images.empty()) return;
  const uint64_t stated = target.dyld() ? target.dyld()->launchImageCount : 0;
  const Image* lastAtLaunch = stated != 0 && stated <= target.images().size() ? &*target.images().begin() + (stated - 1)
                                                                              : lastLinkedImage(target, images);
  std::ranges::sort(images);
  std::reverse(images.begin(), std::ranges::upper_bound(images, lastAtLaunch));
}

}  // namespace objc_isa
