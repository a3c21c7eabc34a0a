#include "decoder/macho/slide_info.h"

#include "decoder/support/bit_field.h"

namespace objc_isa::macho {
namespace {

constexpr uint32_t kBitmapPageSize = 4096;
constexpr uint32_t kBitmapSize = kBitmapPageSize / 4 / 8;
constexpr uint16_t kNoPointers = 0xffff;
constexpr uint16_t kVersion2NoPointers = 0x4000;
// In a page's start, it means that the chains are listed in the extras; there, it marks the last.
constexpr uint16_t kExtra = 0x8000;

void storeWord(std::span<uint8_t> page, uint64_t offset, uint64_t value, unsigned wordSize) {
  std::memcpy(page.data() + offset, &value, wordSize);
}

}  // namespace

std::optional<SlideInfo> SlideInfo::parse(Bytes bytes, unsigned wordSize) {
  if (bytes.size() < 24) return std::nullopt;
  const Record header(bytes, 8);
  SlideInfo info;
  info.version_ = header.u32(0);
  info.pageSize_ = header.u32(4);
  info.wordSize_ = wordSize;
  const auto halfWords = [&](uint64_t offset, uint64_t count) { return clamp(bytes, offset, count * 2); };
  if (info.version_ == 1 && header.u32(20) == kBitmapSize) {
    info.pageSize_ = kBitmapPageSize;
    info.starts_ = halfWords(header.u32(4), header.u32(8));
    info.extras_ = clamp(bytes, header.u32(12), uint64_t{header.u32(16)} * kBitmapSize);
  } else if ((info.version_ == 2 || (info.version_ == 4 && wordSize == 4)) && bytes.size() >= 40) {
    info.starts_ = halfWords(header.u32(8), header.u32(12));
    info.extras_ = halfWords(header.u32(16), header.u32(20));
    info.deltaMask_ = header.word(24);
    info.valueAdd_ = header.word(32);
  } else if ((info.version_ == 3 || info.version_ == 5) && wordSize == 8) {
    info.starts_ = halfWords(24, header.u32(8));
    info.valueAdd_ = header.word(16);
  } else {
    return std::nullopt;
  }
  return info.pageSize_ == 4096 || info.pageSize_ == 16384 ? std::optional(info) : std::nullopt;
}

bool SlideInfo::apply(std::span<uint8_t> page, uint64_t index, uint64_t slide) const {
  const auto start = tryLoad<uint16_t>(starts_, index * 2);
  if (!start) return false;
  if (version_ == 1) return applyBitmap(page, *start, slide);
  if (*start == (version_ == 2 ? kVersion2NoPointers : kNoPointers)) return true;
  return version_ == 2 || version_ == 4 ? applyChains(page, *start, slide) : applyChain(page, *start, slide);
}

// One bit for each four bytes of the page. Only the low half of a 64-bit pointer slides.
bool SlideInfo::applyBitmap(std::span<uint8_t> page, uint64_t index, uint64_t slide) const {
  const auto bitmap = slice(extras_, index * kBitmapSize, kBitmapSize);
  if (!bitmap) return false;
  for (uint64_t offset = 0; offset + 4 <= page.size(); offset += 4) {
    if ((((*bitmap)[offset / 32] >> (offset / 4 % 8)) & 1) == 0) continue;
    storeWord(page, offset, loadWord(page, offset, 4) + slide, 4);
  }
  return true;
}

bool SlideInfo::applyChains(std::span<uint8_t> page, uint16_t start, uint64_t slide) const {
  const uint64_t indexMask = version_ == 2 ? 0x3fff : 0x7fff;
  if ((start & kExtra) == 0) return applyChain(page, (start & indexMask) * 4, slide);
  Cursor extras(extras_, (start & indexMask) * 2);
  // A page has room for only so many chains.
  for (uint32_t chains = 0; chains < pageSize_ / 4; ++chains) {
    const auto extra = extras.read<uint16_t>();
    if (!extra || !applyChain(page, (*extra & indexMask) * 4, slide)) return false;
    if ((*extra & kExtra) != 0) return true;
  }
  return false;
}

bool SlideInfo::applyChain(std::span<uint8_t> page, uint64_t offset, uint64_t slide) const {
  while (slice(page, offset, wordSize_)) {
    const Link link = decode(loadWord(page, offset, wordSize_), slide);
    storeWord(page, offset, link.value, wordSize_);
    if (link.bytesToNext == 0) return true;
    if (link.bytesToNext > page.size()) break;
    offset += link.bytesToNext;
  }
  return false;
}

SlideInfo::Link SlideInfo::decode(uint64_t raw, uint64_t slide) const {
  const bool authenticated = (raw >> 63) != 0;
  if (version_ == 3) {
    // auth: 1 | next:11 | key and diversity:19 | offset:32      plain: 0 | next:11 | top byte | address:43
    const uint64_t plain = (BitField{43, 8}.of(raw) << 56) | (raw & lowBits(43));
    return {(authenticated ? (raw & lowBits(32)) + valueAdd_ : plain) + slide, BitField{51, 11}.of(raw) * 8};
  }
  if (version_ == 5) {
    // auth | next:11 | key and diversity, or the top byte:18 | offset:34
    const uint64_t topByte = authenticated ? 0 : BitField{34, 8}.of(raw) << 56;
    return {((raw & lowBits(34)) + valueAdd_ + slide) | topByte, BitField{52, 11}.of(raw) * 8};
  }
  const uint64_t bytesToNext = BitField::ofMask(deltaMask_).of(raw) * 4;
  const uint64_t value = raw & ~deltaMask_;
  if (version_ == 2) return {value == 0 ? 0 : value + valueAdd_ + slide, bytesToNext};
  // Version 4 bridges long gaps by chaining through small integers, positive or negative.
  if ((value & 0xffff8000) == 0) return {value, bytesToNext};
  if ((value & 0x3fff8000) == 0x3fff8000) return {value | 0xc0000000, bytesToNext};
  return {value + valueAdd_ + slide, bytesToNext};
}

}  // namespace objc_isa::macho
