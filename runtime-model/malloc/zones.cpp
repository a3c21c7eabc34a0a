#include "runtime-model/malloc/zones.h"

#include <algorithm>

#include "decoder/support/bit_field.h"
#include "decoder/support/ranges.h"

namespace objc_isa::libmalloc {
namespace {

constexpr std::array kAllocators{openXzone, openGuard, openMagazine, openNano, openQuarantine};
constexpr size_t kMostZones = 1024;
constexpr size_t kMostRecentBlocks = size_t{1} << 21;
// What tells the kinds of zone apart lies within this, which one packet holds.
constexpr uint64_t kZoneHeadSize = 32768;
constexpr const char* kZoneList = "malloc's list of zones";

Range freeRunAround(Address address, const Extent& extent, const std::vector<Range>& inUse) {
  if (const uint64_t size = extent.blockSize; size != 0) {
    const Address start = address - ((address - extent.range.start) % size);
    return {start, std::min(size, extent.range.end() - start)};
  }
  const auto next = std::ranges::upper_bound(inUse, address, {}, &Range::start);
  const Address start = next == inUse.begin() ? extent.range.start : std::prev(next)->end();
  return {start, (next == inUse.end() ? extent.range.end() : next->start) - start};
}

}  // namespace

Result<Address> Zones::listedAt(size_t index) const {
  const bool isCovered = process_.hasRun() && image() != nullptr && image()->header() != nullptr;
  if (isCovered && image()->header()->wordSize != 8)
    return Fault::unsupported(Address(), "malloc's records", "are not read in a 32-bit process");
  const auto variable = isCovered ? image()->exported("_malloc_zones") : std::nullopt;
  if (!variable)
    return Fault::unsupported(Address(), "malloc's records", "cannot be found without libmalloc's exports");
  return process_.read<Address>(TRY(process_.read<Address>(*variable, kZoneList)) + (8 * index), kZoneList);
}

const std::vector<Address>& Zones::wholeList() const {
  if (list_) return *list_;
  const auto fill = [&](std::vector<Address>& list) -> Result<void> {
    const Address variable = image()->exported("_malloc_num_zones").value_or(Address());
    const auto count = TRY(process_.read<uint32_t>(variable, kZoneList));
    if (count == 0 || count > kMostZones) return Fault::corrupt(variable, kZoneList, "has an impossible count");
    while (list.size() < count) list.push_back(TRY(listedAt(list.size())));
    return {};
  };
  listFault_ = fill(list_.emplace()).failureIfAny();
  return *list_;
}

// The default zone and its delegates need no count, which would cost a round trip.
bool Zones::openNext() const {
  const auto isNew = [&](Address zone) { return std::ranges::count(opened_, zone, &Listed::address) == 0; };
  Address next;
  if (opened_.empty()) {
    if (listFault_) return false;
    const auto first = listedAt(0);
    if (!first) listFault_ = first.failure();
    if (!first) return false;
    next = *first;
  } else if (const Zone* last = opened_.back().zone.get();
             last != nullptr && last->delegate() && isNew(last->delegate())) {
    next = last->delegate();
  } else {
    while (nextListed_ < wholeList().size() && !isNew(wholeList()[nextListed_])) ++nextListed_;
    if (nextListed_ == wholeList().size()) return false;
    next = wholeList()[nextListed_];
  }
  if (opened_.size() == 2 * kMostZones) {
    listFault_ = Fault::corrupt(next, kZoneList, "has no end");
    return false;
  }

  memory_.fetch({next, kZoneHeadSize});
  const Candidate candidate{memory_, next, image()->header()->sourceVersion,
                            [this](Address zone) { return std::ranges::count(wholeList(), zone) != 0; }};
  std::unique_ptr<Zone> zone;
  for (const auto open : kAllocators) zone = zone ? std::move(zone) : open(candidate);
  opened_.push_back({next, std::move(zone)});
  return true;
}

std::vector<const Zone*> Zones::all() const {
  std::vector<const Zone*> zones;
  while (isOpen(zones.size())) zones.push_back(opened_[zones.size()].zone.get());
  return zones;
}

void Zones::find(Findings& found) const {
  for (size_t index = 0; !found.isSettled() && isOpen(index); ++index) {
    process_.progress("Reading malloc's zones", index, opened_.size());
    const auto& [address, zone] = opened_[index];
    if (zone) {
      zone->find(found);
    } else if (const auto head = process_.bytes(address, 8, "the malloc zone"); !head) {
      found.check(kEverywhere, head.failure());
    } else {
      found.check(kEverywhere, Fault::unsupported(address, "the malloc zone", "is of no kind that we know"));
    }
  }
  if (listFault_) found.check(kEverywhere, *listFault_);
  if (found.isFull())
    found.lapses.push_back({kEverywhere, Fault::unsupported(Address(), "malloc's records", "list too much to read")});
}

// On a fault, `blocks` is left as it was.
Result<void> Zones::read(const Memory& memory, const Extent& extent, Blocks& blocks) const {
  const size_t before = blocks.inUse.size();
  const size_t strayWrites = blocks.strayWrites.size();
  const auto addBlocks = [&]() -> Result<void> {
    if (extent.form == Extent::Form::OneBlock) blocks.inUse.push_back(extent.range);
    if (extent.form == Extent::Form::Blocks) TRY(extent.zone->read(memory, extent, blocks));
    for (const Listed& listed : opened_) {
      if (listed.zone.get() == extent.zone || blocks.inUse.size() == before) break;
      const auto withheld = listed.zone ? TRY(listed.zone->withheld()) : std::span<const Address>();
      if (withheld.empty()) continue;
      const auto isFreed = [&](Range block) { return std::ranges::binary_search(withheld, block.start); };
      blocks.inUse.erase(
          std::remove_if(blocks.inUse.begin() + static_cast<ptrdiff_t>(before), blocks.inUse.end(), isFreed),
          blocks.inUse.end());
    }
    return {};
  };
  Result<void> result = addBlocks();
  if (!result) {
    blocks.inUse.resize(before);
    blocks.strayWrites.resize(strayWrites);
  }
  return result;
}

Result<const std::vector<Range>*> Zones::blocksOf(const Extent& extent) const {
  // A cached block may start where another zone's extent now does.
  static const std::vector<Range> kNone;
  if (extent.form < Extent::Form::OneBlock) return &kNone;
  if (const auto known = recent_.find(extent.range.start); known != recent_.end()) return &known->second;
  Blocks blocks;
  TRY(read(memory_, extent, blocks));
  if (recentBlocks_ > kMostRecentBlocks) recent_.clear();
  recentBlocks_ = (recent_.empty() ? 0 : recentBlocks_) + blocks.inUse.size() + 4;
  return &(recent_[extent.range.start] = std::move(blocks.inUse));
}

Block Zones::blockAt(Address address) const {
  using State = Block::State;
  const auto unknown = [](const Fault& fault) { return Block{.fault = fault}; };
  Findings found{{address, 1}, {}, {}};
  find(found);
  if (found.extents.empty()) {
    if (!found.lapses.empty()) return unknown(found.lapses.front().fault);
    if (process_.source().info().coverage == Coverage::ModifiedPages && process_.imageContaining(address) == nullptr)
      return unknown(
          Fault::unsupported(address, "the memory", "is in no zone, but the core may lack the page that says so"));
    return {.state = State::NotHeap};
  }
  const Extent& extent = found.extents.back();
  if (extent.form == Extent::Form::Reserved) return {.state = State::NotHeap};
  const auto inUse = blocksOf(extent);
  if (!inUse) return unknown(inUse.failure());
  if (const Range* block = rangeAt(**inUse, address)) return {State::InUse, *block, extent.zone, extent.owner, {}};
  return {State::Free, freeRunAround(address, extent, **inUse), extent.zone, extent.owner, {}};
}

std::string_view Zones::nameOf(const Block& block) const {
  const Zone* zone = block.zone;
  if (zone != nullptr && block.owner != 0 && block.owner != zone->index()) {
    const std::vector<const Zone*> zones = all();
    const auto owner =
        std::ranges::find_if(zones, [&](const Zone* each) { return each != nullptr && each->index() == block.owner; });
    zone = owner != zones.end() ? *owner : nullptr;
  }
  const Address name = zone != nullptr ? memory_.read<Address>(zone->address() + 72, "").valueOr({}) : Address();
  return name ? process_.string(name, "").valueOr("") : "";
}

// Where a function calls nothing, as memset and the locks do, lr holds its caller.
std::optional<size_t> Zones::threadInside() const {
  if (image() == nullptr) return std::nullopt;
  const uint64_t mask = lowBits(process_.source().info().addressableBits.value_or(47));
  for (const Thread& thread : process_.threads()) {
    for (const std::string_view name : {"pc", "lr"}) {
      if (image()->contains(Address(thread.registerValue(name).value_or(0) & mask))) return thread.index;
    }
  }
  return std::nullopt;
}

}  // namespace objc_isa::libmalloc
