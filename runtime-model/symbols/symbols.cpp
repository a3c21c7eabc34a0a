#include "runtime-model/symbols/symbols.h"

#include <algorithm>

namespace objc_isa {
namespace {

// The same library lies differently in each shared cache that holds it.
bool hasSameLayout(const macho::Header& loaded, const macho::Header& file) {
  return std::ranges::all_of(loaded.segments, [&](const macho::Segment& segment) {
    const macho::Segment* twin = file.segment(segment.name);
    return segment.name == "__LINKEDIT" || twin == nullptr || twin->range.start == segment.range.start;
  });
}

}  // namespace

std::optional<Address> Symbols::find(const Image& image, std::string_view name) const {
  if (const auto& saved = process_.source().info().savedSymbols) {
    if (const auto found = saved->find(name); found && image.contains(*found)) return found;
  }
  for (size_t origin = 0; origin < kOrigins; ++origin) {
    const macho::SymbolTable* symbols = table(image, origin);
    if (const auto found = symbols != nullptr ? symbols->find(name) : std::nullopt) return *found + image.slide();
  }
  return std::nullopt;
}

std::string_view Symbols::nameAt(const Image& image, Address address) const {
  const KnownPlace* place = process_.source().placeOf(address);
  const bool isPlaced = place != nullptr && place->image == image.address();
  if (isPlaced && !place->symbol.empty() && place->symbol != macho::kRedacted) return place->symbol;
  const size_t origins = isPlaced ? kOrigins - 1 : kOrigins;
  const auto& saved = process_.source().info().savedSymbols;
  std::string_view name = saved ? saved->nameAt(address) : "";
  for (size_t origin = 0; origin < origins && name.empty(); ++origin) {
    if (const macho::SymbolTable* symbols = table(image, origin)) name = symbols->nameAt(address - image.slide());
  }
  return name.substr(name.starts_with('_') ? 1 : 0);
}

// Each origin costs more to open than the one before, so it waits until those have failed.
const macho::SymbolTable* Symbols::table(const Image& image, size_t origin) const {
  Tables& tables = tables_[&image];
  std::optional<macho::SymbolTable>& symbols = tables.byOrigin.at(origin);
  if (tables.opened == origin) {
    ++tables.opened;
    const size_t memory = process_.source().info().isRemote ? kOrigins - 1 : 0;
    if (origin == memory) {
      symbols = inMemory(image);
    } else if (origin != 1) {
      symbols = inFile(image, tables);
    } else if (process_.inSharedCache(image.address())) {
      symbols = process_.sharedCache()->localSymbols(image);
    }
  }
  // A table's addresses are of no use without the header, which gives the slide.
  return symbols && image.header() != nullptr ? &*symbols : nullptr;
}

std::optional<macho::SymbolTable> Symbols::inMemory(const Image& image) const {
  if (image.header() == nullptr) return std::nullopt;
  const macho::Header& header = *image.header();
  const auto entries = image.linkeditAddress(header.symbols.offset);
  const auto strings = image.linkeditAddress(header.strings.offset);
  if (!entries || !strings) return std::nullopt;
  return macho::SymbolTable(process_.bytes(*entries, header.symbols.size, "the symbol table").valueOr({}),
                            header.wordSize, [&memory = process_, pool = *strings](uint32_t offset) {
                              return memory.string(pool + offset, "a symbol's name").valueOr("");
                            });
}

std::optional<macho::SymbolTable> Symbols::inFile(const Image& image, Tables& tables) const {
  tables.file = process_.files().binary(image.uuid(), image.likelyFile(), FileFinder::Use::Symbols);
  if (!tables.file || image.header() == nullptr || !hasSameLayout(*image.header(), tables.file->header))
    return std::nullopt;
  const macho::Header& header = tables.file->header;
  const Bytes strings = clamp(tables.file->slice, header.strings.offset, header.strings.size);
  return macho::SymbolTable(clamp(tables.file->slice, header.symbols.offset, header.symbols.size), header.wordSize,
                            [strings](uint32_t offset) { return textAt(strings, offset); });
}

}  // namespace objc_isa
