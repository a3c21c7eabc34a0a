// A hash map from words, in one array. With an entry for each class, a node for each would be most of the cost.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace objc_isa {

// The key 0 is never kept. A pointer or a reference lasts until the next `add`.
template <class Value>
class WordMap {
public:
  explicit WordMap(size_t expected = 0) : slots_(std::bit_ceil(expected + (expected / 2) + 4)) {}

  // Null if there is none.
  const Value* find(uint64_t key) const {
    const Slot& slot = slots_[placeOf(key)];
    return slot.first != 0 ? &slot.second : nullptr;
  }

  // A key keeps the value that it was first given.
  Value& add(uint64_t key, Value value) {
    if (3 * ++added_ > 2 * slots_.size()) {
      for (Slot& old : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
        if (old.first != 0) slots_[placeOf(old.first)] = std::move(old);
      }
    }
    Slot& slot = slots_[placeOf(key)];
    if (slot.first == 0) slot = {key, std::move(value)};
    return slot.second;
  }

private:
  using Slot = std::pair<uint64_t, Value>;

  size_t placeOf(uint64_t key) const {
    size_t place = (key * 0x9e3779b97f4a7c15U) >> std::countl_zero(uint64_t{slots_.size() - 1});
    while (slots_[place].first != 0 && slots_[place].first != key) place = (place + 1) & (slots_.size() - 1);
    return place;
  }

  std::vector<Slot> slots_;
  size_t added_ = 0;
};

}  // namespace objc_isa
