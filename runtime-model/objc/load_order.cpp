#include <algorithm>
#include <unordered_map>

#include "runtime-model/objc/categories.h"

namespace objc_isa {
namespace {

// A debugger's list is in its own order, so dyld's is used where it can be read.
void sortAsDyldLoads(const Process& process, std::vector<const Image*>& images) {
  std::unordered_map<Address, size_t> places;
  if (const auto& dyld = process.dyld()) {
    for (const Address header : readLoadOrder(process, *dyld)) places.emplace(header, places.size());
  }
  std::ranges::sort(images, {}, [&](const Image* image) {
    const auto place = places.find(image->address());
    return std::pair(place == places.end() ? SIZE_MAX : place->second, image);
  });
}

// Where the batch ends that images[root] started: after the last image that it links, directly or not.
size_t endOfBatch(const std::vector<const Image*>& images, size_t root,
                  std::unordered_map<std::string_view, size_t>& unreached) {
  std::vector<size_t> reached{root};
  for (size_t next = 0; next < reached.size(); ++next) {
    const macho::Header* header = images[reached[next]]->header();
    if (header == nullptr) continue;
    for (const macho::Dylib& dylib : header->dylibs) {
      if (const auto node = unreached.extract(dylib.path.substr(dylib.path.rfind('/') + 1)))
        reached.push_back(node.mapped());
    }
  }
  return std::ranges::max(reached) + 1;
}

}  // namespace

void sortAsRuntimeLoads(const Process& process, std::vector<const Image*>& images) {
  sortAsDyldLoads(process, images);
  std::unordered_map<std::string_view, size_t> unreached;
  for (size_t index = 0; index < images.size(); ++index) unreached.emplace(images[index]->name(), index);
  // Inserted libraries can come before the executable.
  const auto executable = std::ranges::find_if(images, [](const Image* image) {
    return image->header() != nullptr && image->header()->kind == macho::FileKind::Executable;
  });
  size_t root = executable == images.end() ? 0 : static_cast<size_t>(executable - images.begin());

  std::vector<const Image*> ordered;
  while (ordered.size() < images.size()) {
    const size_t end = endOfBatch(images, root, unreached);
    for (size_t index = end, start = ordered.size(); index > start; --index) ordered.push_back(images[index - 1]);
    root = end;
  }
  images = std::move(ordered);
}

}  // namespace objc_isa
