// The loaded images, in load order, and the look-ups by address and by name.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "decoder/macho/chained_fixups.h"
#include "decoder/support/lazy_index.h"
#include "runtime-model/process/images/image.h"

namespace objc_isa {

class ImageList {
public:
  ImageList() = default;
  ImageList(const Memory& memory, std::span<const macho::ListedImage> listed);

  auto begin() const { return images_.begin(); }
  auto end() const { return images_.end(); }
  size_t size() const { return images_.size(); }

  // By the last part of its path.
  const Image* named(std::string_view name) const;
  // Two-level binds only. Which image wins a flat or weak look-up is not recorded anywhere.
  std::optional<Address> bind(const Image& image, const macho::Header& header, const macho::Import& import) const;
  const Image* at(Address header) const;
  // The image whose header is the last at or before `address`.
  const Image* before(Address address) const;
  // Only a shared cache parts an image's segments, so only inside it can `before` be the wrong image.
  const Image* containing(Address address, Range sharedCache) const;
  // From `start` to the furthest segment that the list itself reports for the images that follow it.
  Range spanFrom(Address start) const;

private:
  struct Part {
    Range range;
    const Image* image;
  };

  const Image* containingInCache(Address address, Range sharedCache) const;

  std::vector<Image> images_;
  std::vector<const Image*> byAddress_;
  // A cold start asks twice, and binding asks for every import.
  LazyIndex<std::unordered_map<std::string_view, const Image*>, 8> byName_;
  mutable std::optional<std::vector<Part>> cacheSegments_;
};

}  // namespace objc_isa
