// One of libmalloc's zones, in a 64-bit process. It answers in two steps, whether for one address or for the whole
// heap: `find` gives the extents that it governs, and `read` the blocks in use in one of them.
// Offsets are those of libmalloc 283 to 792.41.1. No version is trusted: a zone is known by its structure, and each
// extent's records must add up.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "runtime-model/process/memory/memory.h"

namespace objc_isa::libmalloc {

class Zone;

constexpr Range kEverywhere{Address(), uint64_t{1} << 47};

inline bool overlaps(Range some, Range other) { return some.contains(other.start) || other.contains(some.start); }

// Memory that one record or one map describes.
struct Extent {
  enum class Form : uint8_t {
    Reserved,  // The zone's own records, or address space that it keeps for later.
    Free,
    Cached,  // One free block. The kernel may have taken it back, and given the address to another.
    OneBlock,
    Blocks,
  };

  Range range;
  Form form = Form::Reserved;
  uint8_t kind = 0;        // The zone's own, as are `state` and `localState`.
  uint16_t owner = 0;      // Which of the zones that share an xzone's segments.
  uint32_t blockSize = 0;  // 0 unless all are alike.
  uint32_t state = 0;
  uint32_t localState = 0;
  const Zone* zone = nullptr;
};

// Memory of which the records cannot tell.
struct Lapse {
  Range range;
  Fault fault;
};

struct Findings {
  Range wanted;
  std::vector<Extent> extents;  // Those that overlap it, as do the lapses.
  std::vector<Lapse> lapses;

  // Far above any real heap. Damaged tables could otherwise list the same pages without end.
  bool isFull() const { return extents.size() >= (size_t{1} << 22) || lapses.size() >= (size_t{1} << 16); }
  // One address was wanted, and no further record need be read for it.
  bool isSettled() const { return wanted.size == 1 && !extents.empty() && extents.back().form != Extent::Form::Cached; }
  void add(const Extent& extent) {
    const bool isPossible = extent.range.size != 0 && kEverywhere.contains(extent.range.start);
    if (isPossible && overlaps(extent.range, wanted) && !isFull()) extents.push_back(extent);
  }
  void check(Range range, const Result<void>& result) {
    if (!result && overlaps(range, wanted) && !isFull()) lapses.push_back({range, result.failure()});
  }
};

struct Blocks {
  std::vector<Range> inUse;
  std::vector<Fault> strayWrites;  // Damage that leaves the answer whole.
};

// What may be a zone of some kind.
struct Candidate {
  const Memory& memory;
  Address address;
  uint64_t release = 0;  // libmalloc's LC_SOURCE_VERSION, or 0.
  std::function<bool(Address)> isListed;

  // 0 where it cannot be read, since a zone of another kind may be shorter.
  template <class T = uint64_t>
  T at(uint64_t offset) const {
    return memory.read<T>(address + offset, "").valueOr(0);
  }
};

class Zone {
public:
  Zone(const Candidate& zone, std::string_view allocator, Address delegate = {}, uint16_t index = 0)
      : memory_(zone.memory), address_(zone.address), allocator_(allocator), delegate_(delegate), index_(index) {}
  Zone(const Zone&) = delete;
  Zone& operator=(const Zone&) = delete;
  virtual ~Zone() = default;

  Address address() const { return address_; }
  // "xzone", "nano"
  std::string_view allocator() const { return allocator_; }
  // The zone to which it passes some or all requests.
  Address delegate() const { return delegate_; }
  // Its Extent::owner.
  uint16_t index() const { return index_; }

  virtual void find(Findings& found) const = 0;
  // Adds the blocks of an extent of Form::Blocks, ascending. Thread-safe, given a Memory for each thread.
  virtual Result<void> read(const Memory& /*memory*/, const Extent& /*extent*/, Blocks& /*blocks*/) const { return {}; }
  // The blocks, ascending, that the program has freed and that this zone keeps from its delegate.
  virtual Result<std::span<const Address>> withheld() const { return std::span<const Address>(); }

protected:
  const Memory& memory() const { return memory_; }
  void reserve(Findings& found, Range range) const { found.add({.range = range, .zone = this}); }

private:
  const Memory& memory_;
  Address address_;
  std::string_view allocator_;
  Address delegate_;
  uint16_t index_;
};

// Each gives null unless the structure is its own.
std::unique_ptr<Zone> openXzone(const Candidate& zone);
std::unique_ptr<Zone> openNano(const Candidate& zone);
std::unique_ptr<Zone> openMagazine(const Candidate& zone);
std::unique_ptr<Zone> openGuard(const Candidate& zone);
std::unique_ptr<Zone> openQuarantine(const Candidate& zone);

}  // namespace objc_isa::libmalloc
