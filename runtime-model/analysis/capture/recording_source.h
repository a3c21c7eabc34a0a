// A capture before it is written: a Source that lends another Process's bytes and notes which it was asked for.
// Whatever a question reads through it, the capture can answer later, and it holds nothing else.
#pragma once

#include <bitset>
#include <unordered_map>
#include <unordered_set>

#include "decoder/malloc/malloc_marks.h"
#include "runtime-model/objc/runtime.h"

namespace objc_isa {

class RecordingSource final : public Source {
public:
  RecordingSource(const Process& original, std::optional<macho::SymbolTable> symbols);

  const SourceInfo& info() const override { return info_; }
  // Without the writable ones, so that no question can sweep the heap into the file.
  std::vector<Region> regions() const override;
  std::optional<uint64_t> registerValue(size_t thread, std::string_view name) const override {
    return original_.source().registerValue(thread, name);
  }
  // With `wanted` 0, the caller is only searching, and nothing is kept.
  Chunk chunkAt(Address address, uint64_t wanted) const override;

  // The region that holds the address, or else the next one. Null past the last.
  const Region* regionFrom(Address address) const;
  const Region* regionAt(Address address) const;
  // What has been lent, in no order.
  std::vector<Range> lent() const;
  // Of the pages that were asked for and that the process has.
  uint64_t unreadableBytes() const { return unreadablePages_.size() * kSmallestPage; }

private:
  // No two heap blocks share a quantum. An image's read-only bytes are no secret, and are kept by the page.
  struct Page {
    std::bitset<kSmallestPage / kMallocQuantum> quanta;
    bool isConstant = false;
  };

  Page& pageAt(Address start) const;
  void addReadable(Range range, std::vector<Range>& ranges) const;

  const Process& original_;
  std::vector<Region> regions_;
  SourceInfo info_;
  mutable std::unordered_map<Address, Page> pages_;
  mutable std::unordered_set<Address> unreadablePages_;
};

}  // namespace objc_isa
