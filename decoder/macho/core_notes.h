// What a core says about itself in its LC_NOTE commands. `file` is the whole core.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "decoder/macho/capture_note.h"
#include "decoder/macho/header.h"

namespace objc_isa::macho {

// An image as a core, dyld or a debugger lists it.
struct ListedImage {
  std::string_view path;
  Uuid uuid;
  Address address;
  // Where the segments start, if the list says. They place an image whose header was not saved.
  Range span;                  // From the first segment to the start of the last.
  Address data;                // The first segment that the process writes to.
  std::string_view localPath;  // The debugger's own copy of the file.
  // NOLINTNEXTLINE(readability-redundant-member-init): lets a list leave it out.
  Bytes header = {};        // For a file linked at address 0, where nothing may be readable.
  bool isSupplied = false;  // Loaded only because the file that was asked about links it.
};

struct CoreNotes {
  std::optional<std::vector<ListedImage>> images;
  std::optional<unsigned> addressableBits;
  Address dyld;
  std::optional<CaptureNote> capture;
};

CoreNotes parseCoreNotes(Bytes file, const Header& header);

}  // namespace objc_isa::macho
