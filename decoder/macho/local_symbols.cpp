#include "decoder/macho/local_symbols.h"

namespace objc_isa::macho {
namespace {

struct LocalSymbolsInfo {
  uint32_t nlistOffset, nlistCount, stringsOffset, stringsSize, entriesOffset, entriesCount;
};

}  // namespace

std::optional<SymbolTable> localSymbols(Bytes file, const CacheHeader& header, uint64_t imageOffset,
                                        unsigned wordSize) {
  const Bytes bytes = clamp(file, header.localSymbols().offset, header.localSymbols().size);
  const auto info = tryLoad<LocalSymbolsInfo>(bytes);
  if (!info) return std::nullopt;

  // Each entry: the image's offset, its first symbol, its number of symbols.
  const unsigned offsetSize = header.hasWideSymbolEntries() ? 8 : 4;
  const uint64_t nlistSize = 8 + wordSize;
  Cursor cursor(bytes, info->entriesOffset);
  for (uint32_t index = 0; index < info->entriesCount; ++index) {
    const auto fields = cursor.take(offsetSize + 8);
    if (!fields) break;
    const Record entry(*fields, offsetSize);
    if (entry.word(0) != imageOffset) continue;
    const Bytes strings = clamp(bytes, info->stringsOffset, info->stringsSize);
    return SymbolTable(
        clamp(bytes, info->nlistOffset + (entry.u32(offsetSize) * nlistSize), entry.u32(offsetSize + 4) * nlistSize),
        wordSize, [strings](uint32_t offset) { return textAt(strings, offset); });
  }
  return std::nullopt;
}

}  // namespace objc_isa::macho
