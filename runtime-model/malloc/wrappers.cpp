// The zones that stand in front of another to catch a use after free.
#include <algorithm>

#include "decoder/support/bit_field.h"
#include "runtime-model/malloc/zone.h"

namespace objc_isa::libmalloc {
namespace {

constexpr uint64_t kMostWrappedBlocks = 1 << 24;

Address wrappedBy(const Candidate& zone) { return Address(zone.at(200)); }

// Probabilistic Guard Malloc. It gives a few blocks a page each, between unreadable ones.
class GuardZone final : public Zone {
public:
  GuardZone(const Candidate& zone, uint64_t pageSize)
      : Zone(zone, "guard", wrappedBy(zone)),
        pageSize_(pageSize),
        pages_{Address(zone.at(248)), zone.at(256) - zone.at(248)},
        slots_(zone.at(280)) {}

  void find(Findings& found) const override {
    const uint64_t first = (std::max(found.wanted.start, pages_.start) - pages_.start) / pageSize_;
    for (uint64_t index = first; index < pages_.size / pageSize_ && !found.isFull(); ++index) {
      const Range page{pages_.start + (index * pageSize_), pageSize_};
      if (page.start >= found.wanted.end()) return;
      if (index % 2 == 0) found.add({.range = page, .form = Extent::Form::Free, .zone = this});
      if (index % 2 != 0) found.check(page, addSlot(page, slots_ + (8 * (index / 2)), found));
    }
  }

private:
  Result<void> addSlot(Range page, Address at, Findings& found) const {
    constexpr const char* kSlot = "the guard zone's slot";
    const Record slot(TRY(memory().bytes(at, 8, kSlot)), 8);
    const uint32_t state = slot.u32(0) & 3;
    const Range block{page.start + slot.u16(6), slot.u16(4)};
    if (state == 3 || block.end() > page.end() || (state != 0 && block.size == 0))
      return Fault::corrupt(at, kSlot, "is impossible");
    const auto add = [&](Range range, Extent::Form form) { found.add({.range = range, .form = form, .zone = this}); };
    add({page.start, block.start - page.start}, Extent::Form::Free);
    add(block, state == 1 ? Extent::Form::OneBlock : Extent::Form::Free);
    add({block.end(), page.end() - block.end()}, Extent::Form::Free);
    return {};
  }

  uint64_t pageSize_;
  Range pages_;
  Address slots_;
};

// The sanitizer zone. It keeps freed blocks on a list for a while, before it really frees them.
class QuarantineZone final : public Zone {
public:
  explicit QuarantineZone(const Candidate& zone) : Zone(zone, "quarantine", wrappedBy(zone)) {}

  void find(Findings& /*found*/) const override {}

  Result<std::span<const Address>> withheld() const override {
    if (!blocks_) blocks_ = readList();
    if (!*blocks_) return blocks_->failure();
    return std::span<const Address>(**blocks_);
  }

private:
  Result<std::vector<Address>> readList() const {
    constexpr const char* kQuarantine = "malloc's quarantine";
    const Record head(TRY(memory().bytes(address() + 16648, 24, kQuarantine)), 8);
    if (head.word(16) > kMostWrappedBlocks) return Fault::corrupt(address(), kQuarantine, "has an impossible count");
    std::vector<Address> blocks;
    for (Address at(head.word(0)); blocks.size() < head.word(16);) {
      // The last block comes last, and only once, or the list has a cycle.
      if (!at || (at == Address(head.word(8))) != (blocks.size() + 1 == head.word(16)))
        return Fault::corrupt(blocks.empty() ? address() : blocks.back(), "the quarantined block", "has a broken link");
      blocks.push_back(at);
      at = Address(TRY(memory().read<uint64_t>(at, "the quarantined block")) & lowBits(48));
    }
    std::ranges::sort(blocks);
    return blocks;
  }

  mutable std::optional<Result<std::vector<Address>>> blocks_;
};

bool wrapsAZone(const Candidate& zone) {
  const Address wrapped = wrappedBy(zone);
  return wrapped && wrapped.isAligned(8) && wrapped != zone.address && zone.isListed(wrapped);
}

}  // namespace

std::unique_ptr<Zone> openGuard(const Candidate& zone) {
  const uint64_t slots = zone.at<uint32_t>(208);
  if (!kEverywhere.contains(Address(zone.at(248)))) return nullptr;
  for (const uint64_t pageSize : {4096, 16384}) {
    if (slots <= kMostWrappedBlocks && zone.at(256) - zone.at(248) == ((2 * slots) + 1) * pageSize && wrapsAZone(zone))
      return std::make_unique<GuardZone>(zone, pageSize);
  }
  return nullptr;
}

// A weak test, so it comes last. The list must add up too.
std::unique_ptr<Zone> openQuarantine(const Candidate& zone) {
  return wrapsAZone(zone) ? std::make_unique<QuarantineZone>(zone) : nullptr;
}

}  // namespace objc_isa::libmalloc
