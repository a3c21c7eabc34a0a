#include "runtime-model/malloc/slots.h"

#include "decoder/support/bit_field.h"

namespace objc_isa::libmalloc {

Result<uint64_t> Slots::follow(const FreeList& list, uint64_t head, uint64_t count) {
  constexpr const char* kBlock = "the free block";
  std::optional<Address> last;
  const auto broken = [&](const char* problem) {
    return last ? Fault::corrupt(*last, kBlock, problem)
                : Fault::corrupt(chunk_.range.start, "malloc's chunk", "has a free list whose head does not fit it");
  };
  for (uint64_t link = head; link != list.end; --count) {
    const uint64_t offset = (link - list.firstLink) * list.unit;
    const uint64_t slot = offset / chunk_.blockSize;
    if (slot >= capacity_ || offset % chunk_.blockSize != 0) return broken("has a link that leads to no block");
    if (isFree_[slot]) return broken("has a link that makes its free list a cycle");
    if (count == 0) return broken("has a link that makes its free list longer than its count");
    isFree_[slot] = true;
    last = chunk_.range.start + offset;
    const Bytes words = TRY(memory_.bytes(*last, 16, kBlock));
    // The top byte may hold a memory tag.
    if (list.cookie && ((load<uint64_t>(words) ^ last->value() ^ *list.cookie) & lowBits(56)) != 0)
      blocks_.strayWrites.push_back(Fault::corrupt(*last, kBlock, "was written to after it was freed"));
    link = load<uint64_t>(words, 8) & list.linkMask;
  }
  return count;
}

Result<void> Slots::finish(uint64_t unused) {
  if (unused > capacity_ || (isFree_ >> (capacity_ - unused)).any())
    return Fault::corrupt(chunk_.range.start, "malloc's chunk", "has an impossible count of free blocks");
  const size_t before = blocks_.inUse.size();
  blocks_.inUse.resize(before + capacity_ - unused);
  const Address start = chunk_.range.start;
  const uint64_t size = chunk_.blockSize;
  const std::span<Range> added = std::span(blocks_.inUse).subspan(before);
  size_t count = 0;
  // Without a branch, since the free ones lie at random.
  for (uint64_t slot = 0; slot < added.size(); ++slot) {
    added[count] = {start + (slot * size), size};
    count += isFree_[slot] ? 0 : 1;
  }
  blocks_.inUse.resize(before + count);
  return {};
}

}  // namespace objc_isa::libmalloc
