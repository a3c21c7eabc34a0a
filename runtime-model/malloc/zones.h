// What malloc's own records say: of one address, from a few pages, or of the whole heap.
#pragma once

#include <deque>
#include <unordered_map>

#include "runtime-model/malloc/zone.h"
#include "runtime-model/malloc/zone_memory.h"

namespace objc_isa::libmalloc {

struct Block {
  enum class State : uint8_t { InUse, Free, NotHeap, Unknown };

  State state = State::Unknown;
  // Of a free block too, but where free blocks merge, it is the whole run of them.
  Range range{};
  const Zone* zone = nullptr;
  uint16_t owner = 0;
  // NOLINTNEXTLINE(readability-redundant-member-init): lets a list leave it out.
  std::optional<Fault> fault{};  // Why it is unknown.
};

struct Walk {
  std::vector<Range> accounted;  // Ascending and disjoint: the blocks, in use or free, and the zones' own memory.
  std::vector<Lapse> lapses;
  std::vector<Fault> strayWrites;
  uint64_t soundExtents = 0;
  bool hasAssumedZeros = false;
};

struct WalkOptions {
  uint64_t leastSize = 0;             // Smaller blocks may be left out, and their records unread.
  uint64_t mostExtents = UINT64_MAX;  // For a sample.
  size_t workers = SIZE_MAX;          // A debugger must be called from its own thread, so a device has one.
};

class Zones {
public:
  // A worker's number, a Memory for its thread, and some blocks in use, ascending.
  using Visitor = std::function<void(size_t, const ZoneMemory&, std::span<const Range>)>;

  explicit Zones(const Process& process) : process_(process), memory_(process) {}

  // Whether the default zone is of a kind that we know.
  bool areKnown() const { return isOpen(0) && opened_[0].zone != nullptr; }
  Block blockAt(Address address) const;
  Walk forEachBlock(const Visitor& visit, WalkOptions options = {}) const;

  // Empty if it has none, or it cannot be read.
  std::string_view nameOf(const Block& block) const;
  // Every zone. Null stands for one that is not recognised.
  std::vector<const Zone*> all() const;
  // A thread whose newest frames are libmalloc's, so that it may be halfway through a change.
  std::optional<size_t> threadInside() const;

private:
  struct Listed {
    Address address;
    std::unique_ptr<Zone> zone;
  };

  const Image* image() const { return process_.images().named("libsystem_malloc.dylib"); }
  Result<Address> listedAt(size_t index) const;
  const std::vector<Address>& wholeList() const;
  bool openNext() const;
  bool isOpen(size_t index) const { return index < opened_.size() || openNext(); }
  void find(Findings& found) const;
  Result<void> read(const Memory& memory, const Extent& extent, Blocks& blocks) const;
  Result<const std::vector<Range>*> blocksOf(const Extent& extent) const;

  const Process& process_;
  ZoneMemory memory_;
  mutable std::deque<Listed> opened_;  // A zone's delegate follows it. Opened in order, as far as a question needs.
  mutable std::optional<std::vector<Address>> list_;
  mutable size_t nextListed_ = 0;
  mutable std::optional<Fault> listFault_;
  mutable std::unordered_map<Address, std::vector<Range>> recent_;  // By the start of their extent.
  mutable size_t recentBlocks_ = 0;
};

}  // namespace objc_isa::libmalloc
