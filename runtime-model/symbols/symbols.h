// What the code or the global at an address is called. Providers are asked in order, and the first name wins.
// A name is never lent to what follows its owner: where the start cannot be told, there is none.
#pragma once

#include <unordered_map>

#include "decoder/macho/function_starts.h"
#include "runtime-model/symbols/provider.h"

namespace objc_isa {

// Each part is null or empty where it is not known.
struct Symbol {
  Address address;  // The one that was asked about.
  const Image* image = nullptr;
  Address start;
  std::string_view name;    // As the linker has it, without Mach-O's underscore.
  std::string_view origin;  // The provider's name.

  uint64_t offset() const { return address - start; }
  // "-[FeedModel fire] + 41", "sharedCache+8", or empty.
  std::string label() const;
  // The label "in Notes", or else "Notes+0x1234". Empty outside every image.
  std::string place() const;
};

// The one place where a mangled name becomes what people read.
std::string readableSymbol(std::string_view name);

class Symbols {
public:
  explicit Symbols(const Process& process) : process_(process), linker_(linkerSymbolProviders(process)) {}

  // A provider that works names out from a runtime's metadata. It comes after those that are there.
  void add(std::unique_ptr<SymbolProvider> provider) { derived_.push_back(std::move(provider)); }

  Symbol containing(Address address) const;
  // A call can be the last instruction of its function.
  Symbol returnedTo(Address address) const;

  // These give the linker's own symbols alone, which cost less and are evidence of what was compiled.
  Symbol startingAt(Address address) const;
  // `name` has the underscore.
  std::optional<Address> find(const Image& image, std::string_view name) const;
  std::string_view nameAt(const Image& image, Address address) const;

private:
  Address startOf(const Image& image, Address address) const;
  std::optional<uint64_t> functionStart(const Image& image, Address address) const;

  const Process& process_;
  std::vector<std::unique_ptr<SymbolProvider>> linker_, derived_;
  mutable std::unordered_map<const Image*, macho::FunctionStarts> functionStarts_;
};

// Where an address lies in its image. Each is null outside any.
const macho::Segment* segmentAt(const Image& image, Address address);
const macho::Section* sectionAt(const Image& image, Address address);

}  // namespace objc_isa
