#include "runtime-model/analysis/heap/pointing_words.h"

#include <algorithm>
#include <atomic>

#include "decoder/objc/word_filters.h"
#include "decoder/support/ranges.h"
#include "runtime-model/swift/counts.h"

namespace objc_isa {
namespace {

constexpr size_t kMaxReferrers = 1 << 20;

class WordSearch {
public:
  WordSearch(References& references, Range object)
      : references_(references),
        heap_(references.heap()),
        object_(object),
        wholeHeap_(heap_.runtime.process(), heap_.map().heap) {}

  std::vector<HeapLink> run(Roots& roots, std::vector<std::string>& notes) {
    addWordsInto(object_, roots);
    const std::vector<Address> swiftWeakSlots = addSwiftWeakWords(roots);
    if (links_.size() == kMaxReferrers)
      notes.push_back(fmt::format("the search stopped after {} references", kMaxReferrers));
    std::ranges::sort(links_, {}, &HeapLink::slot);
    explainByBlocks();
    for (const Association& association : references_.associations()) {
      if (HeapLink* link = linkAt(association.slot)) explain(*link, references_.link(association));
    }
    for (const HeapLink& root : hasUnexplained() ? std::span(roots.inRuntimeTables()) : std::span<const HeapLink>()) {
      if (HeapLink* link = linkAt(root.slot)) explain(*link, root);
    }
    if (hasUnexplained())
      explainBy(heap_.instancesWhere([&](const HeapClass& cls) { return references_.hasContents(cls); }));
    for (HeapLink& link : links_) {
      progress("Naming references", link);
      if (std::ranges::binary_search(references_.weakVariables(), link.slot)) link.ownership = Ownership::Weak;
      if (std::ranges::binary_search(swiftWeakSlots, link.slot)) link.ownership = Ownership::Weak;
      roots.name(link);
    }

    std::vector<HeapLink> inRegisters;
    for (const HeapLink& link : roots.inRegisters()) {
      if (object_.contains(link.target)) inRegisters.push_back(HeapLink(link).aimAt(object_.start));
    }
    links_.insert(links_.begin(), inRegisters.begin(), inRegisters.end());
    return std::move(links_);
  }

private:
  void progress(std::string_view task, const HeapLink& at) const {
    heap_.runtime.process().progress(task, static_cast<uint64_t>(&at - links_.data()), links_.size());
  }

  void addWordsInto(Range sought, const Roots& roots) {
    addWordsIn(roots.globals(), HeapLink::Kind::Global, sought);
    addWordsIn(roots.stacks(), HeapLink::Kind::Stack, sought);
    addWordsIn(wholeHeap_, HeapLink::Kind::Heap, sought);
  }

  // Swift's weak variables point to the object's side table, whose own pointer to the object is left out.
  std::vector<Address> addSwiftWeakWords(const Roots& roots) {
    const Address table = swift::sideTableOf(heap_.runtime, object_.start);
    if (!table) return {};
    std::erase_if(links_, [&](const HeapLink& link) { return link.slot == table; });
    const size_t first = links_.size();
    addWordsInto({table + heap_.runtime.memo<swift::Layouts>().weakMarker(), 1}, roots);
    std::vector<Address> slots;
    for (HeapLink& link : std::span(links_).subspan(first)) {
      link.offset = 0;
      slots.push_back(link.slot);
    }
    std::ranges::sort(slots);
    return slots;
  }

  void addWordsIn(const Sweep& sweep, HeapLink::Kind kind, Range sought) {
    const Abi& abi = heap_.runtime.abi();
    std::atomic<size_t> count = links_.size();
    using Word = std::pair<Address, Address>;
    const auto words = sweep.collect<Word>([&](const Piece& piece, std::vector<Word>& found) {
      if (count > kMaxReferrers) return;
      const auto size = static_cast<uint32_t>(std::min<uint64_t>(sought.size, UINT32_MAX));
      for (const size_t offset : findLowWords(piece.bytes, static_cast<uint32_t>(sought.start.value()), size)) {
        if (offset % abi.wordSize != 0) continue;
        const Address address = addressInWord(abi, loadWord(piece.bytes, offset, abi.wordSize));
        if (sought.contains(address)) found.emplace_back(piece.start + offset, address);
      }
      count += found.size();
    });
    for (const auto& [slot, address] : words) {
      // An object's pointers into itself say nothing of who holds it.
      if (links_.size() == kMaxReferrers || (sought.contains(slot) && address != sought.start)) continue;
      links_.push_back(HeapLink::root(kind, Ownership::Unknown, slot, "", address).aimAt(object_.start));
    }
  }

  HeapLink* linkAt(Address slot) {
    const auto link = std::ranges::lower_bound(links_, slot, {}, &HeapLink::slot);
    return link != links_.end() && link->slot == slot ? &*link : nullptr;
  }

  static void explain(HeapLink& link, HeapLink better) {
    better.target = link.target;
    better.offset = link.offset;
    link = std::move(better);
  }

  bool hasUnexplained() const {
    return std::ranges::any_of(links_, [](const HeapLink& link) {
      return link.kind == HeapLink::Kind::Heap || link.kind == HeapLink::Kind::Buffer;
    });
  }

  void explainBy(const std::vector<HeapBlock>& holders) {
    uint64_t done = 0;
    for (const HeapBlock& holder : holders) {
      heap_.runtime.process().progress("Reading owners", done++, holders.size());
      for (auto link = std::ranges::lower_bound(links_, holder.address, {}, &HeapLink::slot);
           link != links_.end() && link->slot - holder.address < holder.size(); ++link) {
        const Reference word{Reference::Kind::Word, Ownership::Unknown, link->slot, 0, link->slot - holder.address};
        if (link->kind == HeapLink::Kind::Heap) explain(*link, references_.link(holder, word, link->target));
      }
      for (const Reference& reference : references_.of(holder, References::Reading::First).references) {
        if (HeapLink* link = linkAt(reference.slot)) explain(*link, references_.link(holder, reference, link->target));
      }
    }
  }

  // malloc's records give a word's block. Without them, an object starts just before its ivars.
  void explainByBlocks() {
    std::vector<HeapBlock> holders;
    std::vector<Range> windows;
    for (HeapLink& link : links_) {
      progress("Finding owners", link);
      if (link.kind != HeapLink::Kind::Heap) continue;
      const Allocation allocation = blockAt(heap_.runtime, link.slot, Marks::Ignored);
      if (allocation.isFree()) link.target = Address();
      if (allocation.state == Allocation::State::InUse &&
          (holders.empty() || holders.back().address != allocation.range.start))
        holders.push_back(heap_.blockIn(allocation.range));
      if (allocation.state != Allocation::State::Unknown) continue;
      const Address end = link.slot.alignedDown(kMallocQuantum) + kMallocQuantum;
      const Address start = end - std::min(InstanceFinder::kLookBack, end.value());
      extend(windows, {start, end - start});
    }
    std::erase_if(links_, [](const HeapLink& link) { return !link.target; });
    explainBy(holders);

    const Sweep sweep(heap_.runtime.process(), overlapOf(windows, heap_.map().heap));
    explainBy(sweep.collect<HeapBlock>([&](const Piece& piece, std::vector<HeapBlock>& near) {
      heap_.finder.scan(piece, [&](std::span<const HeapBlock> run) {
        std::ranges::copy_if(run, std::back_inserter(near), [&](const HeapBlock& holder) {
          const auto link = std::ranges::lower_bound(links_, holder.address, {}, &HeapLink::slot);
          return holder.isInstance() && link != links_.end() && link->slot - holder.address < holder.size();
        });
      });
    }));
  }

  References& references_;
  const Heap& heap_;
  Range object_;
  Sweep wholeHeap_;  // Free blocks included. On a device, this reads it all.
  std::vector<HeapLink> links_;
};

}  // namespace

std::vector<HeapLink> findPointingWords(References& references, Roots& roots, Range object,
                                        std::vector<std::string>& notes) {
  return WordSearch(references, object).run(roots, notes);
}

}  // namespace objc_isa
