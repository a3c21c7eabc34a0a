#include "runtime-model/process/images/image_list.h"

#include <algorithm>
#include <utility>

namespace objc_isa {

ImageList::ImageList(const Memory& memory, std::span<const macho::ListedImage> listed) {
  images_.reserve(listed.size());
  for (const macho::ListedImage& image : listed) byAddress_.push_back(&images_.emplace_back(memory, image));
  std::ranges::sort(byAddress_, {}, [](const Image* image) { return image->address(); });
}

const Image* ImageList::named(std::string_view name) const {
  const auto* index = byName_.get([&](auto& byName) {
    for (const Image& image : images_) byName.emplace(image.name(), &image);
  });
  if (index != nullptr) return index->contains(name) ? index->at(name) : nullptr;
  const auto found = std::ranges::find_if(
      images_, [&](const Image& image) { return image.path().ends_with(name) && image.name() == name; });
  return found == images_.end() ? nullptr : &*found;
}

std::optional<Address> ImageList::bind(const Image& image, const macho::Header& header,
                                       const macho::Import& import) const {
  if (import.ordinal < 0 || std::cmp_greater(import.ordinal, header.dylibs.size())) return std::nullopt;
  std::vector<const Image*> libraries{
      import.ordinal == 0 ? &image : named(lastPart(header.dylibs[static_cast<size_t>(import.ordinal) - 1].path))};
  for (size_t index = 0; index < libraries.size(); ++index) {
    const Image* library = libraries[index];
    if (library == nullptr || library->header() == nullptr) continue;
    if (const auto address = library->exported(import.symbol)) return address;
    for (const macho::Dylib& dylib : library->header()->dylibs) {
      const Image* reexported = dylib.reexported ? named(lastPart(dylib.path)) : nullptr;
      if (std::ranges::find(libraries, reexported) == libraries.end()) libraries.push_back(reexported);
    }
  }
  return std::nullopt;
}

const Image* ImageList::at(Address header) const {
  const Image* image = before(header);
  return image != nullptr && image->address() == header ? image : nullptr;
}

const Image* ImageList::before(Address address) const {
  const auto after = std::ranges::upper_bound(byAddress_, address, {}, &Image::address);
  return after == byAddress_.begin() ? nullptr : *(after - 1);
}

const Image* ImageList::containing(Address address, Range sharedCache) const {
  const Image* nearest = before(address);
  if (nearest != nullptr && nearest->contains(address)) return nearest;
  return sharedCache.contains(address) ? containingInCache(address, sharedCache) : nullptr;
}

const Image* ImageList::containingInCache(Address address, Range sharedCache) const {
  const auto startOf = [](const Part& part) { return part.range.start; };
  if (!cacheSegments_) {
    std::vector<Part>& parts = cacheSegments_.emplace();
    for (const Image& image : images_) {
      if (!sharedCache.contains(image.address()) || image.header() == nullptr) continue;
      for (const macho::Segment& segment : image.header()->segments) {
        if (segment.range.size != 0)
          parts.push_back({{segment.range.start + image.slide(), segment.range.size}, &image});
      }
    }
    std::ranges::sort(parts, {}, startOf);
  }
  const auto after = std::ranges::upper_bound(*cacheSegments_, address, {}, startOf);
  return after != cacheSegments_->begin() && (after - 1)->image->contains(address) ? (after - 1)->image : nullptr;
}

Range ImageList::spanFrom(Address start) const {
  Address end;
  for (auto image = std::ranges::lower_bound(byAddress_, start, {}, &Image::address);
       image != byAddress_.end() && (!end || (*image)->address() <= end); ++image) {
    end = std::max({end, (*image)->address(), (*image)->listed().span.end()});
  }
  return {start, end ? end - start : 0};
}

}  // namespace objc_isa
