// xzone. A table leads from an address to the record of its segment, which has a record of each slice of 16 KB. A run
// of slices is a chunk of equal blocks, or one large block. The main zone holds the segments of every other.
#include <unordered_map>

#include "decoder/malloc/block_maps.h"
#include "decoder/malloc/malloc_marks.h"
#include "decoder/support/bit_field.h"
#include "runtime-model/malloc/slots.h"

namespace objc_isa::libmalloc {
namespace {

constexpr uint64_t kSliceSize = 16384;
constexpr uint64_t kSegmentSize = 256 * kSliceSize;
constexpr uint64_t kTableCoverage = 16384 * kSegmentSize;
constexpr uint64_t kSliceRecordSize = 48;
constexpr uint64_t kSliceRecordsOffset = 2104;
constexpr uint64_t kEarlyArenaSize = uint64_t{4} << 20;
constexpr uint64_t kEarlyBlocksOffset = 65536;
constexpr uint16_t kMainIndex = 1;
constexpr const char* kXzone = "malloc's xzone";
constexpr const char* kSegment = "the record of xzone's segment";

// xzm_slice_kind_t, and one of ours.
enum SliceKind : uint8_t { Tiny = 2, Small = 5, SmallList = 6, Large = 7, Huge = 8, Guard = 9, EarlyArena = 16 };

constexpr BitField kChunkHead{0, 11};
constexpr BitField kChunkFreeCount{11, 11};
constexpr BitField kChunkSlot{22, 6};
constexpr uint64_t kChunkListEnd = 0x400;
constexpr uint64_t kFirstEmptyHead = 0x7fe;
constexpr uint64_t kHeldByThread = 63;

class Xzone final : public Zone {
public:
  Xzone(const Candidate& zone, Address main)
      : Zone(zone, "xzone", main, zone.at<uint16_t>(208)), size_(zone.at(200)), cookie_(zone.at(320)) {}

  void find(Findings& found) const override {
    reserve(found, {address(), size_});
    if (delegate()) return;  // Only the main zone has none.
    found.check(kEverywhere, findEarlyArena(found));
    if (!found.isSettled()) found.check(kEverywhere, findTables(found));
    if (!found.isSettled()) found.check(kEverywhere, findCachedSegments(found));
  }

  Result<void> read(const Memory& memory, const Extent& chunk, Blocks& blocks) const override {
    if (chunk.kind == EarlyArena) return readEarlyArena(memory, chunk, blocks);
    if (chunk.kind == Small) return readSmallChunk(chunk, blocks);
    const FreeList list{0x7ff, kChunkListEnd, chunk.kind == Tiny ? kMallocQuantum : 1024, 0,
                        chunk.owner == kMainIndex ? std::optional(cookie_) : std::nullopt};
    Slots slots(memory, chunk, blocks);
    const uint64_t unlisted = TRY(slots.follow(list, kChunkHead.of(chunk.state), kChunkFreeCount.of(chunk.state)));
    if (kChunkSlot.of(chunk.state) != kHeldByThread) return slots.finish(unlisted);
    // The chunk's own list then has only what other threads have freed.
    if (unlisted != 0) return Fault::corrupt(chunk.range.start, "malloc's chunk", "has a free list that ends early");
    return slots.finish(TRY(slots.follow(list, chunk.localState & 0xffff, chunk.localState >> 16)));
  }

private:
  Result<Address> pointerAt(Address field) const { return memory().read<Address>(field, kXzone); }

  static Result<void> readSmallChunk(const Extent& chunk, Blocks& blocks) {
    const uint64_t capacity = chunk.range.size / chunk.blockSize;
    const uint64_t used = ~uint64_t{chunk.state} & lowBits(static_cast<unsigned>(capacity));
    if (capacity > 32 || static_cast<uint32_t>(std::popcount(used)) != chunk.localState)
      return Fault::corrupt(chunk.range.start, "malloc's chunk", "has a count that its map does not bear out");
    for (uint64_t left = used; left != 0; left &= left - 1)
      blocks.inUse.push_back(
          {chunk.range.start + (uint64_t{chunk.blockSize} * std::countr_zero(left)), chunk.blockSize});
    return {};
  }

  // It serves the first few requests of each size.
  Result<void> findEarlyArena(Findings& found) const {
    const Address arena = TRY(pointerAt(address() + 416));
    if (!arena) return {};
    if (!kEverywhere.contains(arena)) return Fault::corrupt(address(), kXzone, "has an impossible early arena");
    reserve(found, {arena, kEarlyBlocksOffset});
    found.add({.range = {arena + kEarlyBlocksOffset, kEarlyArenaSize - kEarlyBlocksOffset},
               .form = Extent::Form::Blocks,
               .kind = EarlyArena,
               .owner = kMainIndex,
               .zone = this});
    return {};
  }

  static Result<void> readEarlyArena(const Memory& memory, const Extent& extent, Blocks& blocks) {
    constexpr const char* kArena = "xzone's early arena";
    const Address arena = extent.range.start - kEarlyBlocksOffset;
    const Record head(TRY(memory.bytes(arena, 32, kArena)), 8);
    if (head.u32(0) != 0) return Fault::unsupported(arena, kArena, "is locked by a thread that is changing it");
    const Units units{extent.range.start, kMallocQuantum, 0, head.word(8)};
    const size_t before = blocks.inUse.size();
    if (units.limit <= extent.range.size / kMallocQuantum &&
        readBitPairs(TRY(memory.bytes(arena + 224, alignUp(units.limit, 64) / 4, kArena)), 8, units, blocks.inUse) &&
        blocks.inUse.size() - before == head.word(24))
      return {};
    return Fault::corrupt(arena, kArena, "has a count that its map does not bear out");
  }

  // Beyond the first 64 GB, which is all that iOS has, an upper table leads to further ones.
  Result<void> findTables(Findings& found) const {
    const Address first = TRY(pointerAt(address() + 488));
    if (first - address() >= size_) return Fault::corrupt(address(), kXzone, "does not hold its table of segments");
    found.check({Address(), kTableCoverage}, findSegments(Address(), first, found));
    const uint64_t count = TRY(pointerAt(address() + 496)).value();
    if (count > kEverywhere.size / kTableCoverage) return Fault::corrupt(address(), kXzone, "has too many tables");
    const Address upper = TRY(pointerAt(address() + 504));
    for (uint64_t index = 1; index < count && !found.isFull(); ++index) {
      const Range covered{Address(index * kTableCoverage), kTableCoverage};
      if (!overlaps(covered, found.wanted)) continue;
      const Address table(uint64_t{TRY(memory().read<uint32_t>(upper + (4 * index), kXzone))} << 16);
      if (table) found.check(covered, findSegments(covered.start, table, found));
    }
    return {};
  }

  Result<void> findSegments(Address base, Address table, Findings& found) const {
    if (!overlaps({base, kTableCoverage}, found.wanted)) return {};
    const uint64_t first = (std::max(found.wanted.start, base) - base) / kSegmentSize;
    const uint64_t count = ((std::min(found.wanted.end() - base, kTableCoverage) - 1) / kSegmentSize) + 1 - first;
    const Bytes entries = TRY(memory().bytes(table + (4 * first), 4 * count, "xzone's table of segments"));
    Range last;
    for (uint64_t index = 0; index < count && !found.isFull(); ++index) {
      const Range slot{base + ((first + index) * kSegmentSize), kSegmentSize};
      const Address record((load<uint32_t>(entries, 4 * index) & lowBits(31)) << 14);
      if (!record || last.contains(slot.start)) continue;
      const auto body = findChunks(record, slot.start, found);
      if (body) last = *body;
      if (!body) found.check(slot, body.failure());
    }
    return {};
  }

  static uint64_t slicesIn(Record slice) {
    return kindOf(slice) >= Small && kindOf(slice) <= Guard ? slice.u32(40) : 1;
  }
  static uint8_t kindOf(Record slice) { return slice.u16(32) & 15; }
  static bool isChunk(uint8_t kind) { return kind == Tiny || (kind >= Small && kind <= Huge); }

  // Gives the segment's body, which for a huge one spans several entries of the table.
  Result<Range> findChunks(Address record, Address slot, Findings& found) const {
    const Record head(TRY(memory().bytes(record, 48, kSegment)), 8);
    const Range body{Address(head.word(40)), head.u32(12) * kSliceSize};
    const bool isHuge = (head.u32(20) & 0xff) == 1;
    if (!body.contains(slot) || !body.start.isAligned(kSegmentSize) || (!isHuge && body.size != kSegmentSize))
      return Fault::corrupt(record, kSegment, "is not of the memory that leads to it");
    const uint64_t count = isHuge ? 1 : kSegmentSize / kSliceSize;
    const Bytes slices = TRY(memory().bytes(record + kSliceRecordsOffset, count * kSliceRecordSize, kSegment));
    const auto sliceAt = [&](uint64_t index) { return Record(slices.subspan(index * kSliceRecordSize), 8); };

    // Guards count among the chunks, and merge without being counted out.
    uint64_t chunks = 0;
    uint64_t guards = 0;
    uint64_t end = 0;
    for (; end < count && slicesIn(sliceAt(end)) != 0; end += slicesIn(sliceAt(end))) {
      chunks += isChunk(kindOf(sliceAt(end))) ? 1 : 0;
      guards += kindOf(sliceAt(end)) == Guard ? slicesIn(sliceAt(end)) : 0;
    }
    if (end != head.u32(12) || head.u32(8) - chunks > guards)
      return Fault::corrupt(record, kSegment, "does not add up");

    reserve(found, {record, kSliceSize});
    for (uint64_t index = 0; index < count; index += slicesIn(sliceAt(index))) {
      const Range range{body.start + (index * kSliceSize), slicesIn(sliceAt(index)) * kSliceSize};
      if (overlaps(range, found.wanted)) found.check(range, addChunk(range, sliceAt(index), found));
    }
    return body;
  }

  Result<void> addChunk(Range range, Record slice, Findings& found) const {
    Extent chunk{range, Extent::Form::Free, kindOf(slice), slice.u16(34), 0, slice.u32(0), slice.u32(4), this};
    if (!isChunk(chunk.kind)) chunk.owner = 0;
    if (chunk.owner != 0 && chunk.kind >= Large) {
      chunk.form = Extent::Form::OneBlock;
    } else if (chunk.owner != 0) {
      chunk.blockSize = TRY(blockSizeOf(range, slice.u16(32) >> 8));
      if (chunk.kind == Small || kChunkHead.of(chunk.state) < kFirstEmptyHead) chunk.form = Extent::Form::Blocks;
      if (chunk.form == Extent::Form::Blocks && chunk.kind != Small && kChunkSlot.of(chunk.state) == kHeldByThread)
        chunk.localState = TRY(threadStateOf(range.start));
    }
    found.add(chunk);
    return {};
  }

  // Every zone has the same size records.
  Result<uint32_t> blockSizeOf(Range chunk, uint64_t sizeIndex) const {
    const Record size(TRY(memory().bytes(address() + 576 + (96 * sizeIndex), 96, kXzone)), 8);
    const uint64_t blockSize = size.word(48);
    if (blockSize == 0 || blockSize % kMallocQuantum != 0 || blockSize > 32768 || (size.u16(80) & 0xff) != sizeIndex ||
        size.u32(68) != chunk.size / blockSize || size.u32(68) > Slots::kMost)
      return Fault::corrupt(chunk.start, "malloc's chunk", "has no size of block that fits it");
    return static_cast<uint32_t>(blockSize);
  }

  // The head and the count of the free list that a thread keeps for a chunk.
  Result<uint32_t> threadStateOf(Address chunk) const {
    if (!threadStates_) threadStates_ = readThreadCaches();
    if (!*threadStates_) return threadStates_->failure();
    const auto state = (*threadStates_)->find(chunk);
    if (state != (*threadStates_)->end()) return state->second.state;
    return Fault::unsupported(chunk, "malloc's chunk", "is passing to or from a thread's cache");
  }

  struct ThreadState {
    uint32_t state = 0;
    uint64_t rank = 0;
  };
  using ThreadStates = std::unordered_map<Address, ThreadState>;

  Result<ThreadStates> readThreadCaches() const {
    constexpr const char* kCache = "xzone's cache for a thread";
    constexpr size_t kMostThreads = 16384;
    const uint64_t count = TRY(memory().read<uint8_t>(address() + 212, kXzone));
    ThreadStates states;
    Address at = TRY(pointerAt(address() + 560));
    for (size_t threads = 0; at; ++threads) {
      if (threads == kMostThreads) return Fault::corrupt(at, kCache, "is on a list that has no end");
      const Record cache(TRY(memory().bytes(at, 40 + (24 * count), kCache)), 8);
      // A thread that is exiting may still name a chunk that another has taken since.
      const uint64_t rank = cache.word(32) == 0 ? UINT64_MAX : cache.word(32);
      for (uint64_t entry = 40; entry < 40 + (24 * count); entry += 24) {
        if (cache.u16(entry + 16) > kChunkListEnd) continue;
        ThreadState& known = states[Address(cache.word(entry + 8) & lowBits(56))];
        if (rank > known.rank) known = {cache.u32(entry + 16), rank};
      }
      at = Address(cache.word(0));
    }
    return states;
  }

  // Huge segments that were freed, and taken out of the table.
  Result<void> findCachedSegments(Findings& found) const {
    constexpr size_t kMostCached = 1024;
    const Address groups = TRY(pointerAt(address() + 472));
    const uint64_t count = TRY(memory().read<uint8_t>(address() + 413, kXzone));
    for (uint64_t group = 0; group < count; ++group) {
      Address at = TRY(pointerAt(groups + (496 * group) + 464));
      for (size_t cached = 0; at; ++cached) {
        if (cached == kMostCached) return Fault::corrupt(at, kSegment, "is on a list that has no end");
        const Record head(TRY(memory().bytes(at, 48, kSegment)), 8);
        reserve(found, {at, kSliceSize});
        found.add(
            {.range = {Address(head.word(40)), head.u32(12) * kSliceSize}, .form = Extent::Form::Cached, .zone = this});
        at = Address(head.word(24));
      }
    }
    return {};
  }

  uint64_t size_;
  uint64_t cookie_;
  mutable std::optional<Result<ThreadStates>> threadStates_;
};

}  // namespace

// The size records follow the zone's own fields, of which the main zone has more.
std::unique_ptr<Zone> openXzone(const Candidate& zone) {
  constexpr uint64_t kLargestZone = uint64_t{16} << 20;
  const Address main(zone.at(240));
  if (Address(zone.at(216)) != zone.address + (main ? 384 : 576) || zone.at(200) > kLargestZone) return nullptr;
  if (!main && (zone.at(200) != zone.at(384) || zone.at<uint16_t>(208) != kMainIndex)) return nullptr;
  return std::make_unique<Xzone>(zone, main);
}

}  // namespace objc_isa::libmalloc
