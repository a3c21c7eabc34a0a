#pragma once

#include <optional>
#include <utility>

namespace objc_isa {

// An index that costs about as much to build as `Scans` scans, so the first few questions go without it.
template <class Index, unsigned Scans>
class LazyIndex {
public:
  // Once for each question. Null means scan; `fill(Index&)` is called when that has stopped paying.
  template <class Fill>
  const Index* get(Fill fill) const {
    if (!index_ && scans_++ >= Scans) {
      Index filled;
      fill(filled);
      index_ = std::move(filled);
    }
    return index_ ? &*index_ : nullptr;
  }

private:
  mutable unsigned scans_ = 0;
  mutable std::optional<Index> index_;
};

}  // namespace objc_isa
