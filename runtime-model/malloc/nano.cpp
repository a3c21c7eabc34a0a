// Nano v2, for blocks of up to 256 bytes. A region has 8 arenas of 4,096 pages. A page's place in its arena gives the
// size of its blocks, and one page of each arena has a record of every other.
#include <algorithm>

#include "decoder/support/bit_field.h"
#include "runtime-model/malloc/slots.h"

namespace objc_isa::libmalloc {
namespace {

constexpr uint64_t kNanoPage = 16384;
constexpr uint64_t kPagesPerArena = 4096;
constexpr uint64_t kArenaSize = kNanoPage * kPagesPerArena;
constexpr uint64_t kNanoRegionSize = 8 * kArenaSize;
constexpr const char* kArenaRecords = "the record of nano's arena";

constexpr BitField kNanoHead{0, 11};
constexpr BitField kNanoFreeCountLessOne{11, 10};
constexpr uint64_t kGuardPage = 0x7fa;
constexpr uint64_t kNanoListEnd = 0x7fb;
constexpr uint64_t kFullPage = 0x7fc;

// For each run of 64 pages.
constexpr auto kNanoBlockSizes = [] {
  std::array<uint32_t, 64> sizes{};
  size_t run = 0;
  uint32_t size = 0;
  for (const int runs : {2, 10, 11, 10, 5, 3, 3, 4, 3, 2, 2, 2, 2, 2, 1, 2}) {
    size += 16;
    for (int each = 0; each < runs; ++each) sizes.at(run++) = size;
  }
  return sizes;
}();

struct NanoFields {
  uint64_t size = 0;
  uint64_t recordPage = 0;  // It also shuffles the pages of each size.
  uint64_t cookie = 0;
  Address helper, firstRegion, arenasEnd;
};

class NanoZone final : public Zone {
public:
  NanoZone(const Candidate& zone, const NanoFields& fields) : Zone(zone, "nano", fields.helper), fields_(fields) {}

  void find(Findings& found) const override {
    reserve(found, {address(), fields_.size});
    found.check({fields_.firstRegion, alignUp(fields_.arenasEnd - fields_.firstRegion, kNanoRegionSize)},
                findRegions(found));
  }

  Result<void> read(const Memory& memory, const Extent& page, Blocks& blocks) const override {
    Slots slots(memory, page, blocks);
    const uint64_t head = kNanoHead.of(page.state);
    if (head == kFullPage) return slots.finish(0);
    const FreeList list{0xffff, kNanoListEnd, page.blockSize, 1, fields_.cookie};
    return slots.finish(TRY(slots.follow(list, head, kNanoFreeCountLessOne.of(page.state) + 1)));
  }

private:
  static uint64_t recordOffset(uint64_t page) { return 4 * (((page >> 6) | (page << 6)) % kPagesPerArena); }
  Address recordsOf(Address arena) const { return arena + (fields_.recordPage * kNanoPage); }

  Result<void> findRegions(Findings& found) const {
    for (Address region = fields_.firstRegion; region < found.wanted.end() && !found.isFull();) {
      const Address end = std::min(region + kNanoRegionSize, fields_.arenasEnd);
      for (Range arena{region, kArenaSize}; arena.start < end; arena.start = arena.end()) {
        if (overlaps(arena, found.wanted)) found.check(arena, findPages(arena.start, found));
      }
      reserve(found, {end, region + kNanoRegionSize - end});
      if (end == fields_.arenasEnd || found.wanted.end() <= end || found.wanted.start >= fields_.arenasEnd) break;
      const Address link = recordsOf(region) + recordOffset(fields_.recordPage);
      const uint64_t distance = TRY(memory().read<uint16_t>(link, kArenaRecords)) * kNanoRegionSize;
      if (distance == 0 || region + distance >= fields_.arenasEnd)
        return Fault::corrupt(link, kArenaRecords, "does not lead to the next region");
      region = region + distance;
    }
    return {};
  }

  Result<void> findPages(Address arena, Findings& found) const {
    const Bytes records = TRY(memory().bytes(recordsOf(arena), kNanoPage, kArenaRecords));
    // An arena is opened for the sake of a block.
    if (std::ranges::all_of(records, std::logical_not()))
      return Fault::unsupported(recordsOf(arena), kArenaRecords, "is blank");
    const auto add = [&](uint64_t page, uint64_t count, Extent::Form form, uint32_t record) {
      if (count == 0) return;
      found.add({.range = {arena + (page * kNanoPage), count * kNanoPage},
                 .form = form,
                 .blockSize = kNanoBlockSizes.at((page ^ fields_.recordPage) >> 6),
                 .state = record,
                 .zone = this});
    };
    const uint64_t end = std::min(((found.wanted.end() - arena - 1) / kNanoPage) + 1, kPagesPerArena);
    uint64_t idleFrom = (std::max(found.wanted.start, arena) - arena) / kNanoPage;
    for (uint64_t page = idleFrom; page < end; ++page) {
      const auto record = load<uint32_t>(records, recordOffset(page));
      const uint64_t head = kNanoHead.of(record);
      if ((head == 0 || head == kGuardPage || head > kFullPage) && page != fields_.recordPage) continue;
      add(idleFrom, page - idleFrom, Extent::Form::Free, 0);
      add(page, 1, page == fields_.recordPage ? Extent::Form::Reserved : Extent::Form::Blocks, record);
      idleFrom = page + 1;
    }
    add(idleFrom, end - idleFrom, Extent::Form::Free, 0);
    return {};
  }

  NanoFields fields_;
};

}  // namespace

std::unique_ptr<Zone> openNano(const Candidate& zone) {
  // Where the helper zone is named: from 409, from 317 and on arm64, and in 283 on Intel.
  for (const uint64_t helper : {28704, 28712, 16424}) {
    const uint64_t recordPage = zone.at(helper - 24);
    const Address first(zone.at(helper + 16));
    const auto isEnd = [&](Address end) {
      return end > first && end.isAligned(kArenaSize) && end <= kEverywhere.end();
    };
    // Before 374.100.5 the current region's start comes first.
    const Address end(zone.at(helper + (isEnd(Address(zone.at(helper + 32))) ? 32 : 24)));
    if (recordPage >= kPagesPerArena || zone.at(helper - 16) != recordPage * kNanoPage) continue;
    if (zone.at(helper) == 0 || !first || !first.isAligned(kNanoRegionSize) || !isEnd(end)) continue;
    return std::make_unique<NanoZone>(zone, NanoFields{alignUp(helper, kSmallestPage), recordPage, zone.at(helper - 8),
                                                       Address(zone.at(helper)), first, end});
  }
  return nullptr;
}

}  // namespace objc_isa::libmalloc
