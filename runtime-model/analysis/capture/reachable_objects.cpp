#include "runtime-model/analysis/capture/reachable_objects.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "decoder/arch/registers.h"
#include "runtime-model/objc/tables/pool_page.h"
#include "runtime-model/objects/object_view.h"

namespace objc_isa {
namespace {

constexpr uint64_t kDeepestStack = 8 << 20;
constexpr uint64_t kRedZone = 128;
// How much is kept of a buffer that an object points to and no reader knows.
constexpr uint64_t kBufferKept = 1024;
// Damaged collections can all share one large buffer.
constexpr uint64_t kMostSlotsFollowed = 1 << 24;

class Reach {
public:
  Reach(const Runtime& original, const Runtime& recording, const RecordingSource& source)
      : original_(original), runtime_(recording), process_(recording.process()), source_(source) {}

  void addThread(size_t thread) {
    for (const std::string_view name : generalRegisters(runtime_.abi().variant.cpu)) {
      const uint64_t word = source_.registerValue(thread, name).value_or(0);
      process_.readSome(runtime_.abi().strip(word));
      add(word, false);
    }
    const Address stack = Address(source_.registerValue(thread, "sp").value_or(0) - kRedZone).alignedDown(16);
    if (const Region* region = source_.regionAt(stack + kRedZone)) {
      const Address start = std::max(stack, region->range.start);
      scan({start, std::min(region->range.end() - start, kDeepestStack)}, false);
    }
  }

  void addGlobals(const Image& image) {
    if (image.header() == nullptr) return;
    for (const macho::Segment& segment : image.header()->segments) {
      if (segment.writable) scan({segment.range.start + image.slide(), segment.range.size}, false);
    }
  }

  void follow() {
    for (size_t done = 0; !pending_.empty(); ++done) {
      if (done % 256 == 0) process_.progress("Following objects", done, done + pending_.size());
      const auto [address, isFromObject] = pending_.back();
      pending_.pop_back();
      const Identity object = identify(original_, address.value());
      process_.readSome(address);
      if (object.kind == ObjectKind::Instance || object.self) {
        addObject(viewObject(runtime_, address.value(), Pointees::Unread));
        continue;
      }
      // The capture must reach the same verdict, with no more of a free block than its first words.
      const Range block = object.allocation.range;
      if (object.kind == ObjectKind::Freed || block.size != 0) zonesOf(runtime_).nameOf(blockAt(runtime_, address));
      if (object.kind != ObjectKind::Freed && !addPool(address) && isFromObject) {
        scan({address, block.contains(address) ? std::min(block.end() - address, kBufferKept) : kBufferKept}, false);
      }
    }
  }

private:
  // A collection's storage is kept only as far as its reader reads it: the other slots are stale.
  void addObject(const ObjectView& view) {
    const Identity& object = view.identity;
    if (object.kind != ObjectKind::Instance || !object.cls) return;
    const ObjectReader& reader = readerFor(*object.cls);
    Holdings holdings;
    const auto read = reader.addHoldings(object.address, slotsRead_ < kMostSlotsFollowed ? UINT64_MAX : 0, holdings);
    slotsRead_ += holdings.slotsRead;
    for (const uint64_t word : view.held) addReference(word);
    for (const Reference& reference : holdings.references) addReference(reference.word);
    if (!read || !reader.hasContents())
      holdings.opaque.push_back({object.address, alignUp(object.cls->ro().instanceSize, runtime_.abi().wordSize)});
    for (const Range& range : holdings.opaque) scanObject(range);
  }

  // If it leads to no object it dangles, so it is not taken for a buffer when the object's words are scanned.
  void addReference(uint64_t word) {
    add(word, false);
    seen_.insert(runtime_.abi().strip(word) + 1);
  }

  // An object may point to a C string or a selector, and any word to an object.
  void add(uint64_t word, bool isFromObject) {
    const Address address = runtime_.abi().strip(word);
    const Region* region = source_.regionAt(address);
    if (region == nullptr) return;
    if (region->writable && address.isAligned(runtime_.abi().wordSize)) {
      if (seen_.insert(address + (isFromObject ? 1 : 0)).second) pending_.emplace_back(address, isFromObject);
    } else if (isFromObject) {
      static_cast<void>(process_.string(address, ""));
    }
  }

  // A stack holds the token of each pool that is open, which is a slot of its page.
  bool addPool(Address token) {
    const Address start = token.alignedDown(kSmallestPage);
    if (!PoolPage::startsAt(runtime_.abi(), start, original_.process().readSome(start))) return false;
    if (const auto page = poolPages_.insert(start).second ? PoolPage::read(runtime_, start) : PoolPage{}) {
      for (const Address link : {page->parent, page->child}) add(link.value(), false);
      for (const PoolSlot& slot : page->slots) add(slot.object.value(), false);
    }
    return true;
  }

  // Instances of a class with a damaged size all overlap, so what a large one covers is scanned once.
  void scanObject(Range range) {
    if (range.size <= kBufferKept) return scan(range, true);
    auto covered = largeObjects_.upper_bound(range.start);
    if (covered != largeObjects_.begin() && std::prev(covered)->second >= range.start) --covered;
    Address start = range.start;
    Address at = range.start;
    for (; covered != largeObjects_.end() && covered->first <= range.end(); covered = largeObjects_.erase(covered)) {
      if (at < covered->first) scan({at, covered->first - at}, true);
      start = std::min(start, covered->first);
      at = std::max(at, covered->second);
    }
    if (at < range.end()) scan({at, range.end() - at}, true);
    largeObjects_.emplace(start, std::max(at, range.end()));
  }

  // Files can fill a small hole between regions. A damaged size can span the address space, so a large one is leapt.
  void scan(Range range, bool isFromObject) {
    constexpr uint64_t kStep = uint64_t{1} << 20;
    const unsigned wordSize = runtime_.abi().wordSize;
    uint64_t hole = 0;
    for (Address at = range.start; range.contains(at);) {
      if (at != range.start) process_.progress("Following pointers", at - range.start, range.size);
      const uint64_t wanted = std::min(range.end() - at, kStep);
      const Bytes bytes = clamp(process_.readSome(at, wanted), 0, wanted);
      for (size_t offset = 0; offset + wordSize <= bytes.size(); offset += wordSize)
        add(loadWord(bytes, offset, wordSize), isFromObject);
      hole = bytes.empty() ? hole + kSmallestPage : 0;
      if (hole < kStep) {
        at = bytes.empty() ? at.alignedDown(kSmallestPage) + kSmallestPage : at + bytes.size();
      } else {
        const Region* next = source_.regionFrom(at);
        if (next == nullptr) return;
        at = next->range.contains(at) ? next->range.end() : next->range.start;
      }
    }
  }

  const Runtime& original_;
  const Runtime& runtime_;
  const Process& process_;
  const RecordingSource& source_;
  std::map<Address, Address> largeObjects_;  // The starts and ends of what they have covered, merged.
  uint64_t slotsRead_ = 0;
  std::unordered_set<Address> seen_;  // Plus 1 where an object points to it.
  std::unordered_set<Address> poolPages_;
  std::vector<std::pair<Address, bool>> pending_;
};

}  // namespace

void readReachableObjects(const Runtime& original, const Runtime& recording, const RecordingSource& source) {
  const Process& process = recording.process();
  Reach reach(original, recording, source);
  for (size_t thread = 0; thread < source.info().threadCount; ++thread) reach.addThread(thread);
  for (const Image& image : process.images()) {
    if (!process.inSharedCache(image.address()) || &image == recording.libobjc().image()) reach.addGlobals(image);
  }
  reach.follow();
}

}  // namespace objc_isa
