// A capture before it is written: a Source that lends another Process's bytes and notes each page
// that it is asked for. Whatever a question reads through it, the capture can answer later.
#pragma once

#include <unordered_set>

#include "decoder/support/bit_field.h"
#include "runtime-model/process/process.h"

namespace objc_isa {

class RecordingSource final : public Source {
public:
  RecordingSource(const Process& original, std::unordered_set<Address>& pages,
                  std::optional<macho::SymbolTable> symbols)
      : original_(original), pages_(pages) {
    info_.cpu = original.source().info().cpu;
    info_.addressableBits = original.source().info().addressableBits;
    info_.threadCount = original.source().info().threadCount;
    info_.savedSymbols = std::move(symbols);
    for (const Image& image : original.images())
      info_.images.push_back({image.path(), image.uuid(), image.address(), {}, {}, {}});
  }

  const SourceInfo& info() const override { return info_; }
  std::vector<Region> regions() const override { return original_.source().regions(); }
  std::optional<uint64_t> registerValue(size_t thread, std::string_view name) const override {
    return original_.source().registerValue(thread, name);
  }

  Chunk chunkAt(Address address, uint64_t wanted) const override {
    const Address page = address.alignedDown(kSmallestPage);
    const Bytes bytes = clamp(original_.readSome(address, wanted), 0,
                              alignUp((address - page) + wanted, kSmallestPage) - (address - page));
    for (Address each = page; !bytes.empty() && each < address + bytes.size(); each = each + kSmallestPage)
      pages_.insert(each);
    return {address, bytes};
  }

private:
  const Process& original_;
  std::unordered_set<Address>& pages_;
  SourceInfo info_;
};

}  // namespace objc_isa
