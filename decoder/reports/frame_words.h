// One frame of a stack, from its words. Reporters differ only in the order and the punctuation of four parts: the
// image, the address, the symbol and the offset. Any may be missing.
#pragma once

#include <span>

#include "decoder/reports/record.h"

namespace objc_isa::crash {

struct WrittenFrame {
  Frame frame;
  bool hasLibrary = false;  // The image is marked as one: a path, a .dylib, or a name before ` or !.
};

// Without the frame's number.
WrittenFrame readFrame(std::vector<std::string_view> words);

// "objc_object::release" for _ZN11objc_object7releaseEv. Any other symbol comes back as it is.
std::string withoutMangling(std::string symbol);

}  // namespace objc_isa::crash
