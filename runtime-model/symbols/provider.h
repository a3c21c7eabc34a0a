// One source of names. It answers for exact addresses: where a function or a global begins is the symbolizer's to say.
#pragma once

#include "runtime-model/process/process.h"

namespace objc_isa {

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

// Those that pass on what the linker wrote, the cheapest first.
std::vector<std::unique_ptr<SymbolProvider>> linkerSymbolProviders(const Process& process);

}  // namespace objc_isa
