#include "runtime-model/analysis/heap/instance_finder.h"

#include <algorithm>

#include "runtime-model/analysis/heap/shape.h"
#include "runtime-model/objc/class_index.h"
#include "runtime-model/objc/tables/retain_count.h"

namespace objc_isa {
namespace {

constexpr uint32_t kLargestInstance = 1U << 30;

// An indexed isa holds the class's place in objc_indexed_classes.
std::unordered_map<Address, uint64_t> indexedKeys(const Runtime& runtime) {
  std::unordered_map<Address, uint64_t> keys;
  const BitField field = runtime.abi().isa.index;
  Isa isa;
  for (uint32_t index = 1; index <= lowBits(field.width); ++index) {
    isa.classIndex = index;
    const auto cls = runtime.classOf(isa);
    if (!cls) break;
    keys.emplace(*cls, (uint64_t{index} << field.shift) | 1);
  }
  return keys;
}

// A bit for each of an instance's first quanta that starts with a number, where no class pointer belongs.
uint64_t numericQuanta(const Class& cls) {
  uint64_t quanta = 0;
  for (const auto& [ivar, owner] : Shape::of(cls).ivars) {
    const bool isNumber =
        ivar.type.size() == 1 && std::string_view("cCsSiIlLqQfdB").find(ivar.type) != std::string::npos;
    const uint64_t quantum = ivar.offset / kMallocQuantum;
    if (isNumber && ivar.offset % kMallocQuantum == 0 && quantum < 64) quanta |= uint64_t{1} << quantum;
  }
  return quanta;
}

// decodeIsa's judgments, as masks that cost an instruction each.
struct IsaMasks {
  uint64_t packedBit = 0;
  uint64_t packedKey = 0;
  uint64_t rawKey = 0;
  uint64_t fixedBits = 0;
  uint64_t fixedValue = 0;
  uint64_t deadBits = 0;
  uint64_t deadValue = 0;

  uint64_t keyOf(uint64_t word) const { return word & (isRaw(word) ? rawKey : packedKey); }
  bool isRaw(uint64_t word) const { return (word & packedBit) == 0; }
  bool isWellPacked(uint64_t word) const { return (word & fixedBits) == fixedValue; }
  bool isDeallocating(uint64_t word) const { return !isRaw(word) && (word & deadBits) == deadValue; }
};

IsaMasks masksOf(const IsaLayout& isa) {
  IsaMasks masks{.packedBit = isa.form == IsaLayout::Form::Raw ? 0U : 1U,
                 .packedKey = isa.index.exists() ? isa.index.mask() | 1 : isa.classMask,
                 .rawKey = ~isa.signature.mask(),
                 .fixedBits = isa.magicMask,
                 .fixedValue = isa.magicValue,
                 .deadBits = isa.extraRc.mask() | isa.hasSidetableRc.mask()};
  if (isa.count == IsaLayout::Count::FromZero) masks.deadBits = masks.deadValue = isa.deallocating.mask();
  if (isa.count == IsaLayout::Count::Unsettled) masks.deadValue = UINT64_MAX;
  if (isa.count != IsaLayout::Count::Unsettled) masks.fixedBits |= isa.unused.mask();
  return masks;
}

}  // namespace

struct InstanceFinder::Position {
  Address last;  // The last live instance.
  const Entry* lastEntry = nullptr;
  std::vector<Range>::const_iterator structure;
};

InstanceFinder::InstanceFinder(const Runtime& runtime) : isa_(runtime.abi().isa), wordSize_(runtime.abi().wordSize) {
  const ClassListing& listing = runtime.classes().all();
  if (!listing.faults.empty()) fault_ = listing.faults.front();
  std::vector<Entry> entries;
  uint64_t done = 0;
  for (const ListedClass& listed : listing.classes) {
    if (done++ % 1024 == 0) runtime.target().progress("Reading classes", done, listing.classes.size());
    const auto cls = Class::read(runtime, listed.address);
    if (cls && cls->isRealized()) add(runtime, *cls, entries);
    if (!cls && listed.address) {
      entries.push_back({listed.address.value(), static_cast<uint32_t>(classes_.size()), 0,
                         isa_.form == IsaLayout::Form::Raw ? 1U : 0U});
      numericQuanta_.push_back(0);
      classes_.push_back({{listed.address, listed.name}, Address(), 0});
    }
  }
  const std::unordered_map<Address, uint64_t> indexed = indexedKeys(runtime);
  for (size_t cls = 0; cls < classes_.size(); ++cls) {
    const auto key = indexed.find(classes_[cls].ref.address);
    if (key == indexed.end()) continue;
    Entry entry = entries[cls];
    entry.key = key->second;
    entries.push_back(entry);
  }
  index(entries);
  std::ranges::sort(runtimeStructures_, {}, &Range::start);
}

void InstanceFinder::add(const Runtime& runtime, const Class& cls, std::vector<Entry>& entries) {
  const auto size = static_cast<uint32_t>(alignUp(std::min(cls.ro().instanceSize, kLargestInstance), wordSize_));
  const bool allowsRaw = allowsRawIsa(cls);
  entries.push_back(
      {cls.address().value(), static_cast<uint32_t>(classes_.size()), size & INT32_MAX, allowsRaw ? 1U : 0U});
  classes_.push_back({cls.ref(), cls.superclass(), size});
  numericQuanta_.push_back(allowsRaw ? numericQuanta(cls) : 0);
  lookBack_ = std::clamp(alignUp(size, kMallocQuantum), lookBack_, kLookBack);

  // These link to subclasses and siblings. A root metaclass's sibling is a class.
  const uint64_t rwSize = ClassRwOffsets(runtime.abi()).size;
  runtimeStructures_.push_back({cls.rw().address, rwSize});
  if (const auto meta = cls.isRoot() ? Class::read(runtime, cls.isa()) : cls; meta && meta->isMeta())
    runtimeStructures_.push_back({meta->rw().address, rwSize});
}

void InstanceFinder::index(const std::vector<Entry>& entries) {
  // Sparse, since a collision costs a mispredicted branch.
  table_.resize(std::bit_ceil(std::max<size_t>(4 * entries.size(), 1 << 13)));
  hashShift_ = static_cast<unsigned>(std::countl_zero(uint64_t{table_.size()})) + 1;
  std::vector<uint64_t> keys;
  for (const Entry& entry : entries) {
    size_t slot = slotOf(entry.key);
    while (table_[slot].key != 0) slot = (slot + 1) & (table_.size() - 1);
    table_[slot] = entry;
    keys.push_back(entry.key);
  }
  filter_.emplace(keys, isa_.index.exists() ? isa_.index.mask() : isa_.classMask);
}

inline const InstanceFinder::Entry* InstanceFinder::lookUp(uint64_t key) const {
  for (size_t slot = slotOf(key); table_[slot].key != 0; slot = (slot + 1) & (table_.size() - 1)) {
    if (table_[slot].key == key) return &table_[slot];
  }
  return nullptr;
}

// Whether a raw isa is better explained as a pointer to the class that something else holds.
bool InstanceFinder::isClassPointer(Position& position, Address address, Bytes bytes, size_t offset) const {
  if (const uint64_t within = address - position.last;
      position.lastEntry != nullptr && within < position.lastEntry->size) {
    // Where the two cannot both be instances, it is unknown which one is, so neither hides the other.
    const uint64_t numeric = numericQuanta_[position.lastEntry->cls];
    if (within / kMallocQuantum >= 64 || ((numeric >> (within / kMallocQuantum)) & 1) == 0) return true;
  }
  while (position.structure != runtimeStructures_.end() && position.structure->end() <= address) ++position.structure;
  if (position.structure != runtimeStructures_.end() && position.structure->contains(address)) return true;
  // A bucket of one of the runtime's sets of classes, between two empty ones.
  const uint64_t empty = lowBits(8 * wordSize_);
  return offset != 0 && loadWord(bytes, offset - wordSize_, wordSize_) == empty &&
         loadWord(bytes, offset + wordSize_, wordSize_) == empty;
}

template <class Word>
void InstanceFinder::findIn(Address start, Bytes bytes, Position& position,
                            const std::function<void(std::span<const Instance>)>& found) const {
  const IsaMasks masks = masksOf(isa_);
  std::array<Instance, 256> instances;
  size_t count = 0;
  for (size_t block = 0; block < bytes.size(); block += IsaFilter::kBlockSize) {
    if (count + (IsaFilter::kBlockSize / kMallocQuantum) > instances.size())
      found(std::span(instances).first(std::exchange(count, 0)));
    for (uint64_t passed = filter_->pass(bytes.subspan(block)); passed != 0; passed &= passed - 1) {
      const size_t offset = block + (kMallocQuantum * std::countr_zero(passed));
      const auto word = load<Word>(bytes, offset);
      const bool isRaw = masks.isRaw(word);
      const Entry* entry = lookUp(masks.keyOf(word));
      if (entry == nullptr) continue;
      const Address address = start + offset;
      if (isRaw ? entry->allowsRaw == 0 || isClassPointer(position, address, bytes, offset) : !masks.isWellPacked(word))
        continue;
      const bool isDead = masks.isDeallocating(word) || load<uint64_t>(bytes, offset + 8) == kScribbleFreed;
      instances[count++] = {address, entry->cls, isRaw, isDead};
      if (isDead) continue;
      position.last = address;
      position.lastEntry = entry;
    }
  }
  found(std::span(instances).first(count));
}

void InstanceFinder::find(const Piece& piece, const std::function<void(std::span<const Instance>)>& found) const {
  const auto search = wordSize_ == 8 ? &InstanceFinder::findIn<uint64_t> : &InstanceFinder::findIn<uint32_t>;
  const Bytes before = piece.before.last(std::min<size_t>(piece.before.size(), lookBack_));
  const Address from = piece.start - before.size();
  Position position{Address(), nullptr, std::ranges::upper_bound(runtimeStructures_, from, {}, &Range::end)};
  (this->*search)(from, before, position, [](std::span<const Instance>) {});
  (this->*search)(piece.start, piece.bytes, position, found);
}

}  // namespace objc_isa
