// The defined symbols of an nlist array. Addresses are as linked.
#pragma once

#include <functional>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "decoder/support/address.h"
#include "decoder/support/bytes.h"
#include "decoder/support/lazy_index.h"

namespace objc_isa::macho {

// The shared cache's builder leaves this in place of a name that it moved to the .symbols file.
constexpr std::string_view kRedacted = "<redacted>";

class SymbolTable {
public:
  // The string at an offset in the table's pool, or empty. A shared cache's pool is too big to hand over whole.
  using NameAt = std::function<std::string_view(uint32_t)>;

  SymbolTable(Bytes entries, unsigned wordSize, NameAt nameAt);

  std::optional<Address> find(std::string_view name) const;
  // The symbol that starts exactly there, or empty: the nearest one before may be another function's.
  std::string_view nameAt(Address address) const;
  // Where the last symbol at or before `address` starts. Nothing in a stripped table, where that proves nothing.
  std::optional<Address> startBefore(Address address) const;

private:
  struct Symbol {
    Address address;
    uint32_t name = 0;
    uint32_t index = 0;
  };

  size_t size() const { return entries_.size() / (8 + wordSize_); }
  std::optional<Symbol> defined(size_t index) const;
  std::optional<Symbol> lastUpTo(Address address) const;
  bool hasLocals() const;

  // Sorting costs about this many scans, and one command seldom asks for more names.
  static constexpr unsigned kScans = 16;

  Bytes entries_;
  unsigned wordSize_;
  NameAt nameAt_;
  LazyIndex<std::vector<Symbol>, kScans> byAddress_;
  LazyIndex<std::unordered_map<std::string_view, Address>, kScans> byName_;
  mutable std::optional<bool> hasLocals_;
};

}  // namespace objc_isa::macho
