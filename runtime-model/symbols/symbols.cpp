#include "runtime-model/symbols/symbols.h"

#include <algorithm>

#include "decoder/reports/record.h"
#include "decoder/swift/demangle.h"

namespace objc_isa {
namespace {

// A symbol has no size and a constant may have no symbol, so data further on than this is not put down to one.
constexpr uint64_t kGlobalReach = 64;

template <class Part>
const Part* partAt(const Image& image, std::vector<Part> macho::Header::* parts, Address address) {
  if (image.header() == nullptr) return nullptr;
  const std::vector<Part>& all = image.header()->*parts;
  const auto found =
      std::ranges::find_if(all, [&](const Part& part) { return part.range.contains(address - image.slide()); });
  return found != all.end() ? &*found : nullptr;
}

Symbol firstName(const std::vector<std::unique_ptr<SymbolProvider>>& providers, const Image& image, Address start) {
  for (const auto& provider : providers) {
    const std::string_view name = provider->nameAt(image, start);
    if (!name.empty()) return {start, &image, start, name, provider->origin()};
  }
  return {start, &image, {}, {}, {}};
}

}  // namespace

bool isExecutable(const Image& image, Address address) {
  const macho::Segment* segment = partAt(image, &macho::Header::segments, address);
  return segment != nullptr && segment->executable;
}

const macho::Section* sectionAt(const Image& image, Address address) {
  return partAt(image, &macho::Header::sections, address);
}

std::string readableSymbol(std::string_view name) { return swift::demangleSymbol(name).value_or(std::string(name)); }

std::string Symbol::label() const {
  if (name.empty() || offset() == 0) return readableSymbol(name);
  return fmt::format("{}{}{}", readableSymbol(name), isExecutable(*image, start) ? " + " : "+", offset());
}

std::string Symbol::place() const {
  if (image == nullptr) return "";
  if (name.empty()) return fmt::format("{}+{:#x}", image->name(), address - image->address());
  // Code in C++ reads as it does in a crash report.
  const std::string plain =
      name.starts_with("_Z") && isExecutable(*image, start) ? crash::withoutMangling(std::string(name)) : "";
  Symbol shown = *this;
  if (!plain.empty()) shown.name = plain;
  return fmt::format("{} in {}", shown.label(), image->name());
}

Symbol Symbols::containing(Address address) const {
  const Image* image = process_.imageContaining(address);
  if (image == nullptr) return {address, nullptr, {}, {}, {}};
  // A debugger's word for it spares reading the function starts.
  const Address start = linker_.front()->nameAt(*image, address).empty() ? startOf(*image, address) : address;
  Symbol symbol = firstName(linker_, *image, start ? start : address);
  if (symbol.name.empty()) symbol = firstName(derived_, *image, symbol.address);
  symbol.address = address;
  if (start) symbol.start = start;
  return symbol;
}

Symbol Symbols::returnedTo(Address address) const {
  Symbol symbol = containing(address - 1);
  symbol.address = address;
  return symbol;
}

Symbol Symbols::startingAt(Address address) const {
  const Image* image = process_.imageContaining(address);
  return image != nullptr ? firstName(linker_, *image, address) : Symbol{address, nullptr, {}, {}, {}};
}

std::optional<Address> Symbols::find(const Image& image, std::string_view name) const {
  for (const auto& provider : linker_) {
    if (const auto found = provider->find(image, name)) return found;
  }
  return std::nullopt;
}

std::string_view Symbols::nameAt(const Image& image, Address address) const {
  return firstName(linker_, image, address).name;
}

// Nil where nothing tells.
Address Symbols::startOf(const Image& image, Address address) const {
  const macho::Segment* segment = partAt(image, &macho::Header::segments, address);
  const macho::Section* section = sectionAt(image, address);
  if (segment == nullptr) return {};
  const auto isBeside = [&](Address start) { return sectionAt(image, start) == section; };
  const auto offset = segment->executable ? functionStart(image, address) : std::nullopt;
  if (offset && isBeside(image.address() + *offset)) return image.address() + *offset;
  if (!nameAt(image, address).empty()) return address;

  Address start;
  for (const auto& provider : linker_)
    start = std::max(start, provider->startBefore(image, address).value_or(Address()));
  const bool isCode = section != nullptr && section->name == "__text";
  return start && isBeside(start) && (isCode || address - start < kGlobalReach) ? start : Address();
}

std::optional<uint64_t> Symbols::functionStart(const Image& image, Address address) const {
  const auto [entry, isNew] = functionStarts_.try_emplace(&image);
  const macho::FileRange range = image.header()->functionStarts;
  if (const auto at = isNew && range.size != 0 ? image.linkeditAddress(range.offset) : std::nullopt)
    entry->second = macho::FunctionStarts(process_.bytes(*at, range.size, "the function starts").valueOr({}));
  return entry->second.holding(address - image.address());
}

}  // namespace objc_isa
