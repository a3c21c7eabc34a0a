#include "commands/framework/image_option.h"

#include <unordered_set>

#include "commands/framework/operands.h"

namespace objc_isa {

// An image's whole name means that image alone, so that UIKit is not also UIKitCore.
OrError<std::function<bool(const Image*)>> imagesMatching(const Process& process, const std::string& pattern) {
  const bool isExact = process.images().named(pattern) != nullptr;
  const NameFilter matches = matcherFor(pattern);
  std::unordered_set<const Image*> chosen;
  std::vector<std::string_view> names;
  for (const Image& image : process.images()) {
    names.push_back(image.name());
    if (isExact ? image.name() == pattern : image.path() == pattern || matches(image.name())) chosen.insert(&image);
  }
  if (chosen.empty()) return notFoundAmong("image", pattern, names);
  return std::function<bool(const Image*)>([chosen](const Image* image) { return chosen.contains(image); });
}

}  // namespace objc_isa
