// Turns a page of a shared cache file into the page that a process sees. In the file, the
// pointers of a page are chained together through their own spare bits.
#pragma once

#include <optional>
#include <span>

#include "decoder/support/bytes.h"

namespace objc_isa::macho {

class SlideInfo {
public:
  // Versions 1 to 5; nothing for any other.
  static std::optional<SlideInfo> parse(Bytes bytes, unsigned wordSize);

  uint32_t pageSize() const { return pageSize_; }
  // `index` counts pages from the start of the mapping. False if the info or a chain leaves its bounds.
  // Pointers come out without signatures.
  bool apply(std::span<uint8_t> page, uint64_t index, uint64_t slide) const;

private:
  struct Link {
    uint64_t value = 0;
    uint64_t bytesToNext = 0;
  };

  SlideInfo() = default;

  bool applyBitmap(std::span<uint8_t> page, uint64_t index, uint64_t slide) const;
  bool applyChains(std::span<uint8_t> page, uint16_t start, uint64_t slide) const;
  bool applyChain(std::span<uint8_t> page, uint64_t offset, uint64_t slide) const;
  Link decode(uint64_t raw, uint64_t slide) const;

  uint32_t version_ = 0;
  uint32_t pageSize_ = 0;
  unsigned wordSize_ = 8;
  Bytes starts_;  // In version 1, each page's index into the bitmaps.
  Bytes extras_;  // In version 1, the bitmaps.
  uint64_t deltaMask_ = 0;
  uint64_t valueAdd_ = 0;
};

}  // namespace objc_isa::macho
