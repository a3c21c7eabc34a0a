// The bytes of images outside the shared cache, taken from their files and fixed up as dyld would.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "decoder/macho/chained_fixups.h"
#include "runtime-model/process/images/file_finder.h"
#include "runtime-model/process/images/image_list.h"
#include "runtime-model/process/images/shared_cache.h"

namespace objc_isa {

class ImageFiles {
public:
  ImageFiles(const ImageList& images, const FileFinder& files) : images_(images), files_(files) {}

  // Null if no file with the image's UUID was found.
  const BinaryFile* fileOf(const Image& image) const;
  Chunk chunkAt(const Image& image, Address address, FilePages pages) const;

private:
  struct Page {
    std::vector<uint8_t> bytes;
    std::vector<uint32_t>
        unbound;  // The offsets, ascending, of imports that could not be looked up, and of selector references.
  };

  Chunk writableChunk(const Image& image, const BinaryFile& file, size_t segment, Address address) const;

  bool isFixedUpByOpcodes(const Image& image, const BinaryFile& file, Address address) const;

  const ImageList& images_;
  const FileFinder& files_;
  mutable std::unordered_map<const Image*, std::optional<BinaryFile>> opened_;
  mutable std::unordered_map<Address, Page> pages_;
  mutable std::unordered_map<const Image*, std::optional<std::unordered_set<Address>>> opcodePages_;
};

}  // namespace objc_isa
