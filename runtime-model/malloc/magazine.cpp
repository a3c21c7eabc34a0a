// The magazine allocator (szone_t). Its tiny, small and medium racks each list regions, which map their own blocks.
// Large blocks are in a table.
#include <algorithm>

#include "decoder/malloc/block_maps.h"
#include "decoder/support/bit_field.h"
#include "runtime-model/malloc/zone.h"

namespace objc_isa::libmalloc {
namespace {

constexpr uint64_t kMagazineSize = 2560;
constexpr uint64_t kLargeEntrySize = 24;
constexpr uint64_t kMostTableEntries = 1 << 20;
constexpr const char* kRack = "malloc's rack of regions";
constexpr const char* kRegion = "malloc's region";
constexpr const char* kLargeTable = "malloc's table of large blocks";
constexpr const char* kLocked = "is locked by a thread that is changing it";

struct RegionShape {
  uint64_t size;
  uint64_t unit;
  uint64_t units;
  uint64_t mapSize;

  uint64_t blocksSize() const { return unit * units; }
};

constexpr std::array<RegionShape, 3> kRegionShapes{{
    {uint64_t{1} << 20, 16, 64504, alignUp(64504, 32) / 4},
    {uint64_t{8} << 20, 512, 16319, uint64_t{2} * 16319},
    {uint64_t{128} << 20, 32768, 4095, uint64_t{2} * 4095},
}};

struct Magazine {
  bool isLocked = false;
  Address lastFreed;  // Still marked as in use, and perhaps in a region that has since passed to another magazine.
  uint64_t unusedAtEnd = 0;
  uint64_t unusedAtStart = 0;
  Address currentRegion;
  uint64_t heldBytes = 0;
};

struct RegionTable {
  Range range;
  std::vector<Address> regions;  // Ascending.
};

struct Magazines {
  Range range;
  std::vector<Magazine> all;  // From the depot, whose index is -1.
};

struct LargeBlocks {
  Range table;
  std::vector<Range> inUse;  // Ascending.
  std::vector<Range> cached;
};

class MagazineZone final : public Zone {
public:
  MagazineZone(const Candidate& zone, uint64_t firstRack, uint64_t rackSize, bool recordsFollow)
      : Zone(zone, "magazine"),
        firstRack_(zone.address + firstRack),
        rackSize_(rackSize),
        recordsFollow_(recordsFollow) {}

  void find(Findings& found) const override {
    reserve(found, {address(), alignUp(rackAt(kRegionShapes.size()) - address() + 1600, kSmallestPage)});
    for (size_t rack = 0; rack < kRegionShapes.size() && !found.isSettled(); ++rack)
      found.check(kEverywhere, findRegions(rack, found));
    if (!found.isSettled()) found.check(kEverywhere, findLarge(found));
  }

  Result<void> read(const Memory& memory, const Extent& extent, Blocks& blocks) const override {
    const RegionShape& shape = kRegionShapes.at(extent.kind);
    const Address region = extent.range.start.alignedDown(shape.size);
    const Bytes records = TRY(memory.bytes(recordsOf(region, shape).start, 40 + shape.mapSize, kRegion));
    const std::vector<Magazine>& magazines = (*magazines_.at(extent.kind))->all;
    const uint32_t index = load<uint32_t>(records, recordsFollow_ ? 36 : 24) + 1;
    if (index >= magazines.size() || magazines[index].heldBytes == 0)
      return Fault::corrupt(region, kRegion, "belongs to no magazine");
    const Magazine& magazine = magazines[index];
    if (magazine.isLocked) return Fault::unsupported(region, kRegion, kLocked);

    Units units{extent.range.start, shape.unit, 0, shape.units};
    if (magazine.currentRegion == region) {
      units.first = magazine.unusedAtStart / shape.unit;
      units.limit -= std::min(magazine.unusedAtEnd / shape.unit, units.limit);
    }
    const auto before = static_cast<ptrdiff_t>(blocks.inUse.size());
    const bool isSound = extent.kind == 0 ? readBitPairs(records.subspan(40), 4, units, blocks.inUse)
                                          : readLengths(records.subspan(40), units, blocks.inUse);
    uint64_t used = 0;
    for (const Range& block : std::span(blocks.inUse).subspan(before)) used += block.size;
    if (!isSound || used != load<uint32_t>(records, recordsFollow_ ? 28 : 16))
      return Fault::corrupt(region, kRegion, "has a map that does not add up");

    for (const Magazine& each : magazines) {
      if (!extent.range.contains(each.lastFreed)) continue;
      const auto block = std::ranges::lower_bound(blocks.inUse.begin() + before, blocks.inUse.end(), each.lastFreed, {},
                                                  &Range::start);
      if (block != blocks.inUse.end() && block->start == each.lastFreed) blocks.inUse.erase(block);
    }
    return {};
  }

private:
  Address rackAt(size_t rack) const { return firstRack_ + (rack * rackSize_); }

  Range recordsOf(Address region, const RegionShape& shape) const {
    return {region + (recordsFollow_ ? shape.blocksSize() : 0), shape.size - shape.blocksSize()};
  }

  Result<RegionTable> readRegionTable(size_t rack) const {
    const Record head(TRY(memory().bytes(rackAt(rack), 32, kRack)), 8);
    if (head.u32(4) == 0) return RegionTable();
    const Record table(TRY(memory().bytes(Address(head.word(24)), 24, kRack)), 8);
    if (head.u32(4) != rack + 1 || table.word(0) > kMostTableEntries)
      return Fault::corrupt(rackAt(rack), kRack, "has an impossible header");
    RegionTable found{{Address(table.word(16)), 8 * table.word(0)}, {}};
    const Record entries(TRY(memory().bytes(found.range.start, found.range.size, kRack)), 8);
    for (uint64_t index = 0; index < table.word(0); ++index) {
      const Address region(entries.wordAt(index));
      if (!region || region == Address(UINT64_MAX)) continue;
      if (!region.isAligned(kRegionShapes.at(rack).size) || !kEverywhere.contains(region))
        return Fault::corrupt(rackAt(rack), kRack, "lists an impossible region");
      found.regions.push_back(region);
    }
    if (found.regions.size() != head.word(8) - head.word(16))
      return Fault::corrupt(rackAt(rack), kRack, "has a count that its table does not bear out");
    std::ranges::sort(found.regions);
    return found;
  }

  Result<Magazines> readMagazines(size_t rack) const {
    constexpr uint32_t kMostMagazines = 1024;
    const Record head(TRY(memory().bytes(rackAt(rack) + 608, 24, kRack)), 8);
    if (head.u32(0) > kMostMagazines) return Fault::corrupt(rackAt(rack), kRack, "has too many magazines");
    Magazines found{{Address(head.word(16)) - kMagazineSize, (head.u32(0) + 1) * kMagazineSize}, {}};
    const Record all(TRY(memory().bytes(found.range.start, found.range.size, "malloc's magazines")), 8);
    for (uint64_t at = 0; at < found.range.size; at += kMagazineSize) {
      found.all.push_back({all.u32(at) != 0, Address(all.word(at + 8)), all.word(at + 2128), all.word(at + 2136),
                           Address(all.word(at + 2144)), all.word(at + 2160)});
    }
    return found;
  }

  Result<void> findRegions(size_t rack, Findings& found) const {
    const RegionShape& shape = kRegionShapes.at(rack);
    auto& table = tables_.at(rack);
    if (!table) table = readRegionTable(rack);
    if (!*table) return table->failure();
    const std::vector<Address>& regions = (*table)->regions;
    // The first table lies inside the rack.
    if (!Range{rackAt(rack), rackSize_}.contains((*table)->range.start)) reserve(found, (*table)->range);

    auto region = std::ranges::lower_bound(regions, found.wanted.start.alignedDown(shape.size));
    if (region == regions.end() || *region >= found.wanted.end()) return {};
    auto& magazines = magazines_.at(rack);
    if (!magazines) magazines = readMagazines(rack);
    if (!*magazines) return magazines->failure();
    reserve(found, (*magazines)->range);
    for (; region != regions.end() && *region < found.wanted.end(); ++region) {
      const Range records = recordsOf(*region, shape);
      reserve(found, records);
      found.add({.range = {recordsFollow_ ? *region : records.end(), shape.blocksSize()},
                 .form = Extent::Form::Blocks,
                 .kind = static_cast<uint8_t>(rack),
                 .zone = this});
    }
    return {};
  }

  Result<LargeBlocks> readLarge() const {
    const Address at = rackAt(kRegionShapes.size());
    const Record head(TRY(memory().bytes(at, 40, kLargeTable)), 8);
    if (head.u32(0) != 0) return Fault::unsupported(at, kLargeTable, kLocked);
    if (head.u32(8) > kMostTableEntries) return Fault::corrupt(at, kLargeTable, "is impossibly large");
    LargeBlocks found{{Address(head.word(16)), head.u32(8) * kLargeEntrySize}, {}, {}};
    const auto isBlock = [](Range block) {
      return block.start && (block.start + block.size).isAligned(kSmallestPage) && block.size - 1 < kEverywhere.size &&
             kEverywhere.contains(block.start);
    };
    const Bytes entries = TRY(memory().bytes(found.table.start, found.table.size, kLargeTable));
    uint64_t used = 0;
    for (uint64_t offset = 0; offset < entries.size(); offset += kLargeEntrySize) {
      if (const auto block = load<Range>(entries, offset); isBlock(block)) used += found.inUse.emplace_back(block).size;
    }
    if (found.inUse.size() != head.u32(4) || used != head.word(24))
      return Fault::corrupt(at, kLargeTable, "does not add up");
    std::ranges::sort(found.inUse, {}, &Range::start);

    // A ring, which some builds lack. The entries outside its oldest and its newest are stale.
    const uint32_t depth = memory().read<uint32_t>(at + 1576, "").valueOr(0);
    if (depth > 64 || head.u32(32) >= depth || head.u32(36) >= depth) return found;
    for (uint32_t index = head.u32(32);; index = (index + 1) % depth) {
      const auto block = TRY(memory().read<Range>(at + 40 + (index * kLargeEntrySize), kLargeTable));
      if (isBlock(block)) found.cached.push_back(block);
      if (index == head.u32(36)) return found;
    }
  }

  Result<void> findLarge(Findings& found) const {
    if (!large_) large_ = readLarge();
    if (!*large_) return large_->failure();
    const LargeBlocks& large = **large_;
    // These come first, since the last extent at an address decides.
    for (const Range block : large.cached) found.add({.range = block, .form = Extent::Form::Cached, .zone = this});
    reserve(found, large.table);
    for (auto block = std::ranges::upper_bound(large.inUse, found.wanted.start, {}, &Range::end);
         block != large.inUse.end() && block->start < found.wanted.end(); ++block)
      found.add({.range = *block, .form = Extent::Form::OneBlock, .zone = this});
    return {};
  }

  Address firstRack_;
  uint64_t rackSize_;
  bool recordsFollow_;  // A region's records come after its blocks.
  mutable std::array<std::optional<Result<RegionTable>>, kRegionShapes.size()> tables_;
  mutable std::array<std::optional<Result<Magazines>>, kRegionShapes.size()> magazines_;
  mutable std::optional<Result<LargeBlocks>> large_;
};

}  // namespace

std::unique_ptr<Zone> openMagazine(const Candidate& zone) {
  constexpr uint64_t kRecordsComeFirst = (uint64_t{283} << 40) | (uint64_t{100} << 30);
  // The first rack and the distance to the next: today's, arm64's up to 374, and Intel's in 283.
  for (const auto& [rack, size] : {std::pair<uint64_t, uint64_t>{16512, 768}, {16448, 704}, {4224, 768}}) {
    const uint64_t table = Address(zone.at(rack + 24)) - (zone.address + rack);
    if (zone.at<uint32_t>(rack + 4) != 1 || (table != 32 && table != 64) || zone.at<uint32_t>(rack + size + 4) != 2)
      continue;
    return std::make_unique<MagazineZone>(zone, rack, size, zone.release != 0 && zone.release < kRecordsComeFirst);
  }
  return nullptr;
}

}  // namespace objc_isa::libmalloc
