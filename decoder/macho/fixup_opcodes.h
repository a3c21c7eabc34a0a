// LC_DYLD_INFO: two little programs, one that slides an image's pointers and one that binds its imports.
// arm64e's first form, threaded binds, starts chains of pointers from the second.
#pragma once

#include <span>
#include <vector>

#include "decoder/macho/chained_fixups.h"

namespace objc_isa::macho {

struct OpcodeImage {
  std::vector<std::span<uint8_t>> segments;  // Their bytes from the file, which are fixed up in place.
  unsigned wordSize = 8;
  Placement placement;
};

// Each is false if its program is damaged, which leaves the rest of its work undone.
bool applyRebases(Bytes opcodes, const OpcodeImage& image);
bool applyBinds(Bytes opcodes, const OpcodeImage& image, const Binder& bind);

}  // namespace objc_isa::macho
