#include "decoder/macho/symbol_table.h"

#include <llvm/BinaryFormat/MachO.h>

#include <algorithm>

namespace objc_isa::macho {

SymbolTable::SymbolTable(Bytes entries, unsigned wordSize, NameAt nameAt)
    : entries_(entries), wordSize_(wordSize), nameAt_(std::move(nameAt)) {}

std::optional<SymbolTable::Symbol> SymbolTable::defined(size_t index) const {
  using namespace llvm::MachO;
  const size_t at = index * (8 + wordSize_);
  if ((entries_[at + offsetof(nlist, n_type)] & (uint8_t{N_STAB} | N_TYPE)) != N_SECT) return std::nullopt;
  return Symbol{Address(loadWord(entries_, at + offsetof(nlist, n_value), wordSize_)), load<uint32_t>(entries_, at),
                static_cast<uint32_t>(index)};
}

std::optional<Address> SymbolTable::find(std::string_view name) const {
  const auto* names = byName_.get([&](auto& filled) {
    for (size_t index = 0; index < size(); ++index) {
      if (const auto symbol = defined(index)) filled.emplace(nameAt_(symbol->name), symbol->address);
    }
  });
  if (names != nullptr) return names->contains(name) ? std::optional(names->at(name)) : std::nullopt;
  for (size_t index = 0; index < size(); ++index) {
    const auto symbol = defined(index);
    if (symbol && nameAt_(symbol->name) == name) return symbol->address;
  }
  return std::nullopt;
}

// Of several at one address, the first in the table.
std::optional<SymbolTable::Symbol> SymbolTable::lastUpTo(Address address) const {
  const auto* descending = byAddress_.get([&](std::vector<Symbol>& filled) {
    for (size_t index = 0; index < size(); ++index) {
      if (const auto symbol = defined(index)) filled.push_back(*symbol);
    }
    std::ranges::sort(filled, {}, [](const Symbol& each) { return std::pair(~each.address.value(), each.index); });
  });
  if (descending != nullptr) {
    const auto found = std::ranges::lower_bound(*descending, address, std::greater(), &Symbol::address);
    return found != descending->end() ? std::optional(*found) : std::nullopt;
  }
  const size_t count = size();
  size_t last = count;
  uint64_t least = address.value() + 1;  // A symbol past the address wraps to a greater distance.
  for (size_t index = 0; index < count && least != 0; ++index) {
    const uint64_t distance =
        address.value() -
        loadWord(entries_, (index * (8 + wordSize_)) + offsetof(llvm::MachO::nlist, n_value), wordSize_);
    if (distance < least && defined(index)) std::tie(last, least) = std::pair(index, distance);
  }
  return last != count ? defined(last) : std::nullopt;
}

std::string_view SymbolTable::nameAt(Address address) const {
  const auto symbol = lastUpTo(address);
  const std::string_view name = symbol && symbol->address == address ? nameAt_(symbol->name) : "";
  return name == kRedacted ? std::string_view() : name;
}

bool SymbolTable::hasLocals() const {
  for (size_t index = 0; !hasLocals_ && index < size(); ++index) {
    const uint8_t type = entries_[(index * (8 + wordSize_)) + offsetof(llvm::MachO::nlist, n_type)];
    const auto symbol = (type & llvm::MachO::N_EXT) == 0 ? defined(index) : std::nullopt;
    if (symbol) hasLocals_ = nameAt_(symbol->name) != kRedacted;
  }
  hasLocals_ = hasLocals_.value_or(false);
  return *hasLocals_;
}

std::optional<Address> SymbolTable::startBefore(Address address) const {
  const auto symbol = hasLocals() ? lastUpTo(address) : std::nullopt;
  return symbol ? std::optional(symbol->address) : std::nullopt;
}

}  // namespace objc_isa::macho
