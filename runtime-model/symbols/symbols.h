// Names for addresses and addresses for names, local ones included. An image's own symbol table
// comes first, then the shared cache's store of local symbols, then a file with the same UUID.
// On a device the order is reversed, after the debugger, which has read the first already.
#pragma once

#include <unordered_map>

#include "decoder/macho/symbol_table.h"
#include "runtime-model/process/process.h"

namespace objc_isa {

class Symbols {
public:
  explicit Symbols(const Process& process) : process_(process) {}

  // `name` has Mach-O's leading underscore.
  std::optional<Address> find(const Image& image, std::string_view name) const;
  // Without the underscore, and empty unless a symbol starts exactly there.
  std::string_view nameAt(const Image& image, Address address) const;

private:
  static constexpr size_t kOrigins = 3;

  struct Tables {
    std::array<std::optional<macho::SymbolTable>, kOrigins> byOrigin;
    size_t opened = 0;
    std::optional<BinaryFile> file;
  };

  const macho::SymbolTable* table(const Image& image, size_t origin) const;
  std::optional<macho::SymbolTable> inMemory(const Image& image) const;
  std::optional<macho::SymbolTable> inFile(const Image& image, Tables& tables) const;

  const Process& process_;
  mutable std::unordered_map<const Image*, Tables> tables_;
};

}  // namespace objc_isa
