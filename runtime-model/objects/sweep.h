// One pass over ranges of memory, on every core. Process is not thread-safe, so the bytes are borrowed first,
// and the workers touch nothing else of it.
#pragma once

#include <functional>
#include <vector>

#include "runtime-model/process/workers.h"

namespace objc_isa {

struct Piece {
  Address start;  // Aligned to kMallocQuantum.
  Bytes bytes;
  Bytes before;  // The piece that ends at `start`, if there is one.
};

struct Swept {
  uint64_t bytes = 0;
  uint64_t unreadable = 0;
};

// A prefetch into a page that has yet to be mapped is dropped. The kernel maps several pages at each fault.
inline void faultIn(Bytes bytes) {
  constexpr size_t kStride = size_t{64} << 10;
  const volatile uint8_t* data = bytes.data();
  for (size_t offset = 0; offset < bytes.size(); offset += kStride) static_cast<void>(data[offset]);
}

class Sweep {
public:
  Sweep(const Process& process, std::span<const Range> ranges);

  const std::vector<Piece>& pieces() const { return pieces_; }
  const Swept& swept() const { return swept_; }

  // Calls `work(worker, index of a piece)` once for each piece.
  void run(const std::function<void(size_t, size_t)>& work) const;
  // Has another core map the pieces' pages, from the first on, for as long as `work` runs on this one.
  void mapDuring(const std::function<void()>& work) const;

  // What `find(piece, items)` adds for each piece, in the order of the pieces.
  template <class Item, class Find>
  std::vector<Item> collect(Find find) const {
    std::vector<std::vector<Item>> found(pieces_.size());
    run([&](size_t /*worker*/, size_t index) { find(pieces_[index], found[index]); });
    return joined(std::move(found));
  }

private:
  const Process& process_;
  std::vector<Piece> pieces_;
  Swept swept_;
};

}  // namespace objc_isa
