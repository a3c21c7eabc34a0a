// What the code or the global at an address is called. Providers are asked in order, and the first name wins.
// A name is never lent to what follows its owner: where the start cannot be told, there is none.
#pragma once

#include <unordered_map>

#include "decoder/macho/function_starts.h"
#include "runtime-model/process/process.h"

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

// One source of names. It answers for exact addresses: where a function or a global begins is the symbolizer's to say.
class SymbolProvider {
public:
  explicit SymbolProvider(std::string_view origin) : origin_(origin) {}
  SymbolProvider(const SymbolProvider&) = delete;
  SymbolProvider& operator=(const SymbolProvider&) = delete;
  virtual ~SymbolProvider() = default;

  std::string_view origin() const { return origin_; }
  // Without Mach-O's underscore, and empty unless something starts exactly there.
  virtual std::string_view nameAt(const Image& image, Address start) const = 0;
  // Only from a provider that knows of everything in the image, and so can rule out a start in between.
  virtual std::optional<Address> startBefore(const Image& /*image*/, Address /*address*/) const { return std::nullopt; }
  // `name` has the underscore.
  virtual std::optional<Address> find(const Image& /*image*/, std::string_view /*name*/) const { return std::nullopt; }

private:
  std::string_view origin_;
};

class Symbols {
public:
  explicit Symbols(const Process& process);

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

bool isExecutable(const Image& image, Address address);
// Null outside any.
const macho::Section* sectionAt(const Image& image, Address address);

}  // namespace objc_isa
