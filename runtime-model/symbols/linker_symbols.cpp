#include <algorithm>
#include <unordered_map>

#include "runtime-model/symbols/symbols.h"

namespace objc_isa {
namespace {

std::string_view withoutUnderscore(std::string_view name) { return name.substr(name.starts_with('_') ? 1 : 0); }

class DebuggerSymbols final : public SymbolProvider {
public:
  explicit DebuggerSymbols(const Process& process) : SymbolProvider("debugger"), process_(process) {}

  std::string_view nameAt(const Image& image, Address start) const override {
    const KnownPlace* place = process_.source().placeOf(start);
    if (place == nullptr || place->image != image.address() || place->symbol == macho::kRedacted) return {};
    return place->symbol;
  }
  std::optional<Address> find(const Image& image, std::string_view name) const override {
    return process_.source().findSymbol(image.address(), withoutUnderscore(name));
  }

private:
  const Process& process_;
};

class SavedSymbols final : public SymbolProvider {
public:
  explicit SavedSymbols(const macho::SymbolTable& table) : SymbolProvider("capture"), table_(table) {}

  std::string_view nameAt(const Image& /*image*/, Address start) const override {
    return withoutUnderscore(table_.nameAt(start));
  }
  std::optional<Address> find(const Image& image, std::string_view name) const override {
    const auto found = table_.find(name);
    return found && image.contains(*found) ? found : std::nullopt;
  }

private:
  const macho::SymbolTable& table_;
};

// A symbol table for each image, opened when it is first asked about.
class SymbolTables final : public SymbolProvider {
public:
  using Table = std::optional<macho::SymbolTable>;
  using Opener = Table (*)(const Process&, const Image&);

  SymbolTables(std::string_view origin, const Process& process, Opener open, bool isOverCable = false)
      : SymbolProvider(origin), process_(process), open_(open), isOverCable_(isOverCable) {}

  std::string_view nameAt(const Image& image, Address start) const override {
    const macho::SymbolTable* table = tableFor(image, start);
    return table != nullptr ? withoutUnderscore(table->nameAt(start - image.slide())) : "";
  }
  std::optional<Address> startBefore(const Image& image, Address address) const override {
    const macho::SymbolTable* table = tableFor(image, address);
    return slid(image, table != nullptr ? table->startBefore(address - image.slide()) : std::nullopt);
  }
  std::optional<Address> find(const Image& image, std::string_view name) const override {
    const macho::SymbolTable* table = tableFor(image, image.address());
    return slid(image, table != nullptr ? table->find(name) : std::nullopt);
  }

private:
  static std::optional<Address> slid(const Image& image, std::optional<Address> linked) {
    return linked ? std::optional(*linked + image.slide()) : std::nullopt;
  }

  // A debugger that knows the address has read the image's own table, which is not worth fetching again.
  const macho::SymbolTable* tableFor(const Image& image, Address address) const {
    return isOverCable_ && process_.imagePlacedAt(address) == &image ? nullptr : tableOf(image);
  }

  // A table's addresses are of no use without the header, which gives the slide.
  const macho::SymbolTable* tableOf(const Image& image) const {
    const auto [entry, isNew] = tables_.try_emplace(&image);
    Table& table = entry->second;
    if (isNew) table = open_(process_, image);
    return table && image.header() != nullptr ? &*table : nullptr;
  }

  const Process& process_;
  Opener open_;
  bool isOverCable_;
  mutable std::unordered_map<const Image*, Table> tables_;
};

SymbolTables::Table inMemory(const Process& process, const Image& image) {
  if (image.header() == nullptr) return std::nullopt;
  const macho::Header& header = *image.header();
  const auto entries = image.linkeditAddress(header.symbols.offset);
  const auto strings = image.linkeditAddress(header.strings.offset);
  if (!entries || !strings) return std::nullopt;
  return macho::SymbolTable(process.bytes(*entries, header.symbols.size, "the symbol table").valueOr({}),
                            header.wordSize, [&process, pool = *strings](uint32_t offset) {
                              return process.string(pool + offset, "a symbol's name").valueOr("");
                            });
}

SymbolTables::Table inSharedCache(const Process& process, const Image& image) {
  return process.inSharedCache(image.address()) ? process.sharedCache()->localSymbols(image) : std::nullopt;
}

// The same library lies differently in each shared cache that holds it.
bool hasSameLayout(const macho::Header& loaded, const macho::Header& file) {
  return std::ranges::all_of(loaded.segments, [&](const macho::Segment& segment) {
    const macho::Segment* twin = file.segment(segment.name);
    return segment.name == "__LINKEDIT" || twin == nullptr || twin->range.start == segment.range.start;
  });
}

SymbolTables::Table inFile(const Process& process, const Image& image) {
  const auto file = process.files().binary(image.uuid(), image.likelyFile(), FileFinder::Use::Symbols);
  if (!file || image.header() == nullptr || !hasSameLayout(*image.header(), file->header)) return std::nullopt;
  const macho::Header& header = file->header;
  const Bytes strings = clamp(file->slice, header.strings.offset, header.strings.size);
  return macho::SymbolTable(clamp(file->slice, header.symbols.offset, header.symbols.size), header.wordSize,
                            [strings, keptMapped = file->file](uint32_t offset) { return textAt(strings, offset); });
}

}  // namespace

// Those that pass on what the linker wrote, the cheapest first.
Symbols::Symbols(const Process& process) : process_(process) {
  const SourceInfo& info = process.source().info();
  linker_.push_back(std::make_unique<DebuggerSymbols>(process));
  if (info.savedSymbols) linker_.push_back(std::make_unique<SavedSymbols>(*info.savedSymbols));
  linker_.push_back(std::make_unique<SymbolTables>("symbol-table", process, inMemory, info.isRemote));
  linker_.push_back(std::make_unique<SymbolTables>("shared-cache", process, inSharedCache));
  linker_.push_back(std::make_unique<SymbolTables>("file", process, inFile));
  if (info.isRemote) std::reverse(linker_.end() - 3, linker_.end());
}

}  // namespace objc_isa
