#include "runtime-model/malloc/zone_memory.h"

#include "decoder/support/bit_field.h"
#include "decoder/support/ranges.h"

namespace objc_isa::libmalloc {
namespace {

constexpr uint64_t kDevicePage = 16384;

}  // namespace

// A source does not read ahead of a request for whole pages.
void ZoneMemory::fetch(Range range) const {
  if (!process_.source().info().isRemote) return;
  const Address end(alignUp(range.end().value(), kDevicePage));
  for (Address at = range.start.alignedDown(kDevicePage); at < end;) {
    const uint64_t size = process_.readSome(at, end - at).size();
    if (size == 0) return;
    at = at + size;
  }
}

void ZoneMemory::fetchStartsOf(std::span<const Range> ascending) const {
  if (!process_.source().info().isRemote) return;
  std::vector<Range> runs;
  for (const Range& range : ascending) extend(runs, {range.start.alignedDown(kDevicePage), kDevicePage});
  for (const Range run : runs) fetch(run);
}

Chunk ZoneMemory::chunkAt(Address address, uint64_t wanted) const {
  static constexpr std::array<uint8_t, kSmallestPage> kZeros{};
  if (last_.contains(address)) return last_;
  const auto held = lock_ != nullptr ? std::unique_lock(*lock_) : std::unique_lock<std::mutex>();
  fetch({address, wanted});
  last_ = {address, process_.readSome(address, wanted)};
  if (!last_.bytes.empty() || process_.absenceAt(address) != Absence::Untouched) return last_;
  hasAssumedZeros_ = true;
  return {address.alignedDown(kSmallestPage), kZeros};
}

}  // namespace objc_isa::libmalloc
