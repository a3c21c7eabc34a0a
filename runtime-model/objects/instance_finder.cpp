#include "runtime-model/objects/instance_finder.h"

#include <algorithm>

#include "decoder/support/ranges.h"
#include "runtime-model/malloc/zone_memory.h"
#include "runtime-model/objects/readers/block_size.h"

namespace objc_isa {
namespace {

constexpr uint32_t kMostHeapClasses = 0xffffff;

// An indexed isa holds the class's place in objc_indexed_classes.
std::unordered_map<Address, uint64_t> indexedKeys(const Runtime& runtime) {
  std::unordered_map<Address, uint64_t> keys;
  const BitField field = runtime.abi().isa.index;
  Isa isa;
  for (uint32_t index = 1; index <= lowBits(field.width); ++index) {
    isa.classIndex = index;
    const auto cls = runtime.classOf(isa);
    if (!cls) break;
    keys.emplace(*cls, uint64_t{index} << field.shift);
  }
  return keys;
}

}  // namespace

InstanceFinder::InstanceFinder(const Runtime& runtime, HeapClasses known)
    : runtime_(runtime), wordSize_(runtime.abi().wordSize), known_(std::move(known)), probes_(runtime, known_.classes) {
  const IsaLayout& layout = runtime.abi().isa;
  const std::unordered_map<Address, uint64_t> indexed = indexedKeys(runtime);
  std::vector<KnownIsa> isas;
  for (uint32_t index = 0; index < std::min<size_t>(known_.classes.size(), kMostHeapClasses); ++index) {
    const HeapClass& cls = known_.classes[index];
    lookBack_ = std::clamp(alignUp(cls.size, kMallocQuantum), lookBack_, kLookBack);
    if (cls.allowsRawIsa) isas.push_back({cls.ref.address.value(), true, index, cls.size});
    if (layout.form == IsaLayout::Form::Packed) isas.push_back({cls.ref.address.value(), false, index, cls.size});
    if (const auto key = indexed.find(cls.ref.address); key != indexed.end())
      isas.push_back({key->second, false, index, cls.size});
  }
  table_.emplace(layout, wordSize_, isas);
}

// The start of the first that ends past `address`.
Address InstanceFinder::structureFrom(Address address) const {
  const auto structure = std::ranges::upper_bound(known_.runtimeStructures, address, {}, &Range::end);
  return structure != known_.runtimeStructures.end() ? structure->start : Address(UINT64_MAX);
}

// Whether a raw isa is better explained as a pointer to the class that something else holds.
bool InstanceFinder::isClassPointer(Position position, Address start, Bytes bytes, size_t offset) const {
  const Address address = start + offset;
  if (address < position.lastEnd) {
    // Where the two cannot both be instances, it is unknown which one is, so neither hides the other.
    const uint64_t quantum = (position.last->instanceSize - (position.lastEnd - address)) / kMallocQuantum;
    if (quantum >= 64 || ((known_.classes[position.last->cls].numericQuanta >> quantum) & 1) == 0) return true;
  }
  if (address >= position.structure) return true;
  // A bucket of one of the runtime's sets of classes, between two empty ones.
  const uint64_t empty = lowBits(8 * wordSize_);
  return offset != 0 && loadWord(bytes, offset - wordSize_, wordSize_) == empty &&
         loadWord(bytes, offset + wordSize_, wordSize_) == empty;
}

HeapBlock::Kind InstanceFinder::judgeByCounts(Address object, swift::CountWord word, const Memory& memory,
                                              Basis basis) const {
  const Result<swift::Counts> counts = swift::countsIn(memory, runtime_.abi(), object, word);
  if (counts) return counts->isDeinited ? HeapBlock::Kind::Dead : HeapBlock::Kind::Raw;
  // A side table that the target lacks is no reason to doubt a block.
  const bool isMerelyAbsent = basis == Basis::Block && counts.failure().kind == Fault::Kind::Unreadable;
  return isMerelyAbsent ? HeapBlock::Kind::Raw : HeapBlock::Kind::Buffer;
}

// Pointers to the classes that Swift counts abound elsewhere, in existentials and in the runtime's own metadata, often
// before a number that passes for a count word.
[[gnu::always_inline]] inline HeapBlock::Kind InstanceFinder::kindOf(const IsaTable::Probe& probe, uint32_t cls,
                                                                     Address address, Bytes quantum,
                                                                     const Memory& memory, Basis basis) const {
  using Kind = HeapBlock::Kind;
  const auto word = load<uint64_t>(quantum);
  if ((word & 1) != 0) return probe.isDeallocating(word) ? Kind::Dead : Kind::Packed;
  if (!known_.classes[cls].isCountedBySwift) return Kind::Raw;
  const swift::CountWord counts{load<uint64_t>(quantum, 8)};
  if (!counts.isOrdinary()) return judgeByCounts(address, counts, memory, basis);
  return basis == Basis::Block || probes_.accept(cls, quantum) ? Kind::Raw : Kind::Buffer;
}

void InstanceFinder::classify(const Memory& memory, std::span<const Range> blocks, std::vector<HeapBlock>& found,
                              std::vector<Range>& unreadable) const {
  constexpr size_t kPrefetchDistance = 48;
  constexpr size_t kFaultStride = 128;
  const IsaTable::Probe probe = table_->probe();
  found.resize(blocks.size());
  const std::span<HeapBlock> out = found;
  for (size_t index = 0; index < blocks.size();) {
    const Address base = blocks[index].start;
    const Bytes bytes = memory.readSome(base, kMallocQuantum);
    if (bytes.size() < kMallocQuantum) {
      extend(unreadable, blocks[index]);
      out[index] = {base, quantaIn(blocks[index].size)};
      ++index;
      continue;
    }
    const uint64_t lastOffset = bytes.size() - kMallocQuantum;
    for (size_t ahead = index; ahead < blocks.size() && blocks[ahead].start - base <= lastOffset; ahead += kFaultStride)
      faultIn(bytes.subspan(blocks[ahead].start - base, 1));
    for (; index < blocks.size() && blocks[index].start - base <= lastOffset; ++index) {
      if (index + kPrefetchDistance < blocks.size())
        __builtin_prefetch(&bytes[std::min(blocks[index + kPrefetchDistance].start - base, lastOffset)]);
      const auto [start, size] = blocks[index];
      const Bytes quantum = bytes.subspan(start - base);
      const auto word = load<uint64_t>(quantum);
      const IsaTable::Entry* entry = (word & 1) == 0 ? probe.findRaw(word) : probe.findPacked(word);
      if (entry != nullptr && entry->instanceSize <= size) {
        out[index] = {start, quantaIn(size), entry->cls & kMostHeapClasses,
                      kindOf(probe, entry->cls, start, quantum, memory, Basis::Block)};
      } else {
        out[index] = {start, quantaIn(size)};
      }
    }
  }
}

// Every instruction here shows in the time of a scan, and its state stays in registers only while it is one function.
// NOLINTNEXTLINE(readability-function-cognitive-complexity)
void InstanceFinder::scanBytes(Address start, Bytes bytes, Position& position, const Visitor& visit) const {
  const IsaTable::Probe probe = table_->probe();
  const libmalloc::ZoneMemory memory(runtime_.process(), &probes_.processLock());
  Position now = position;
  // A short run is handed on while the memory ahead is still on its way, so that its use costs no time.
  constexpr size_t kRun = 32;
  std::array<HeapBlock, kRun + (IsaFilter::kBlockSize / kMallocQuantum)> found;
  size_t count = 0;
  for (size_t block = 0; block < bytes.size(); block += IsaFilter::kBlockSize) {
    if (count >= kRun) visit({found.data(), std::exchange(count, 0)});
    for (uint64_t passed = table_->filter().pass(bytes.subspan(block)); passed != 0; passed &= passed - 1) {
      const size_t offset = block + (kMallocQuantum * std::countr_zero(passed));
      const Address address = start + offset;
      const auto word = load<uint64_t>(bytes, offset);
      const bool isRaw = (word & 1) == 0;
      const IsaTable::Entry* entry = isRaw ? probe.findRaw(word) : probe.findPacked(word);
      if (entry == nullptr) continue;
      if (isRaw && now.mayBeClassPointer(address, load<uint32_t>(bytes, offset + wordSize_))) [[unlikely]] {
        now.structure = structureFrom(address);
        if (isClassPointer(now, start, bytes, offset)) continue;
      }
      const HeapBlock::Kind kind = kindOf(probe, entry->cls, address, bytes.subspan(offset), memory, Basis::Scan);
      if (kind == HeapBlock::Kind::Buffer) continue;
      uint32_t size = std::max(entry->instanceSize, 1U);
      if (isRaw && known_.classes[entry->cls].isBlock) [[unlikely]]
        size = sizeOfBlock(memory, runtime_.abi(), address).valueOr(size);
      found[count++] = {address, (size + 15) / 16, entry->cls & kMostHeapClasses, kind};
      if (kind != HeapBlock::Kind::Dead) now = {address + entry->instanceSize, entry, now.structure};
    }
  }
  if (count != 0) visit({found.data(), count});
  position = now;
}

void InstanceFinder::scan(const Piece& piece, const Visitor& visit) const {
  const Bytes before = piece.before.last(std::min<size_t>(piece.before.size(), lookBack_));
  const Address from = piece.start - before.size();
  Position position{Address(), nullptr, structureFrom(from)};
  scanBytes(from, before, position, [](std::span<const HeapBlock> /*seenAlready*/) {});
  scanBytes(piece.start, piece.bytes, position, visit);
}

}  // namespace objc_isa
