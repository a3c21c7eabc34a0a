// LC_DYLD_CHAINED_FIXUPS: in the file, each pointer of a page says how to compute itself and
// where the next one is.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "decoder/support/address.h"
#include "decoder/support/bytes.h"

namespace objc_isa::macho {

struct Import {
  std::string_view symbol;
  int ordinal = 0;  // From 1, an index into the image's dylibs. 0 is the image itself; below, any image.
  int64_t addend = 0;
};

struct Fixup {
  uint32_t offset = 0;  // In the page.
  // The word once the image is loaded, or what to add to the import's address.
  uint64_t value = 0;
  std::optional<Import> import;
};

class ChainedFixups {
public:
  struct Placement {
    Address linked;  // The header's address as linked,
    Address loaded;  // and as loaded.
  };

  ChainedFixups(Bytes payload, Placement placement) : payload_(payload), placement_(placement) {}

  // 0 for a segment without fixups.
  uint32_t pageSize(size_t segment) const;
  // Nothing if the pointer format is not one that apps use, or a chain leaves its page.
  std::optional<std::vector<Fixup>> inPage(size_t segment, uint64_t pageIndex, Bytes page) const;

private:
  Bytes segmentStarts(size_t segment) const;
  std::optional<Import> import(uint64_t index) const;
  bool addChain(Bytes starts, Bytes page, uint32_t offset, std::vector<Fixup>& fixups) const;

  Bytes payload_;
  Placement placement_;
};

}  // namespace objc_isa::macho
