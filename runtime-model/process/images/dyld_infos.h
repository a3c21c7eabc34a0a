// dyld_all_image_infos: dyld's own account of the process.
#pragma once

#include <optional>
#include <vector>

#include "runtime-model/process/images/image.h"
#include "runtime-model/process/memory/source.h"

namespace objc_isa {

struct DyldInfos {
  unsigned wordSize = 8;
  uint32_t imageCount = 0;
  Address imageArray;
  Address dyld;
  Uuid cacheUuid;
  Address cacheBase;
  uint64_t cacheSlide = 0;
  std::optional<Platform> platform;
  bool translated = false;  // By Rosetta.
};

// Of a dyld that something has listed. Works without its header, which a partial core leaves out.
std::optional<DyldInfos> readDyldInfos(const Memory& memory, const Image& dyld, unsigned wordSize);
// Of a dyld that nothing lists, as in a kernel's core.
std::optional<DyldInfos> searchForDyldInfos(const Memory& memory, const Source& source, unsigned wordSize);

// The images' headers, in load order.
std::vector<Address> readLoadOrder(const Memory& memory, const DyldInfos& infos);
std::vector<macho::ListedImage> readImageArray(const Memory& memory, const DyldInfos& infos);

}  // namespace objc_isa
