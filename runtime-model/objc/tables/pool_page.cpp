#include "runtime-model/objc/tables/pool_page.h"

namespace objc_isa {
namespace {

constexpr std::string_view kPoolPageMagic = "\xa1\xa1\xa1\xa1\x41UTORELEASE!";

uint64_t poolHeaderSize(const Abi& abi) { return kPoolPageMagic.size() + abi.words(4) + 8; }

// Its entries end at the address that comes with it.
std::pair<PoolPage, Address> readPoolHeader(const Abi& abi, Address address, Bytes bytes) {
  const Record head(bytes.subspan(kPoolPageMagic.size()), abi.wordSize);
  const auto pointer = [&](size_t index) { return abi.strip(head.wordAt(index)); };
  const bool hasMagic = asText(bytes).starts_with(kPoolPageMagic);
  return {{address, pointer(1), pointer(2), pointer(3), head.u32(abi.words(4)), hasMagic, {}}, pointer(0)};
}

bool isPoolSlot(const Abi& abi, Address page, Address slot) {
  return slot >= page + poolHeaderSize(abi) && slot - page <= abi.heap.poolPageSize && slot.isAligned(abi.wordSize);
}

// Shipped libobjc keeps a memory tag in an entry: low 4 bits of the count | tag:4 | high 8 bits of the count | address
constexpr uint64_t kSplitPointerMask = 0x0f00ffffffffffff;
constexpr std::string_view kPointerMaskSymbol = "_objc_debug_autoreleasepoolpage_ptr_mask";

}  // namespace

Result<Tally> testPoolPages(const Runtime& runtime) {
  const Abi& abi = runtime.abi();
  const uint64_t first = kPoolPageMagic.size();
  const std::array<std::pair<std::string_view, uint64_t>, 6> offsets{{{"next", first},
                                                                      {"thread", first + abi.words(1)},
                                                                      {"parent", first + abi.words(2)},
                                                                      {"child", first + abi.words(3)},
                                                                      {"depth", first + abi.words(4)},
                                                                      {"begin", poolHeaderSize(abi)}}};
  Tally tally;
  for (const auto& [field, offset] : offsets) {
    const std::string symbol = fmt::format("_objc_debug_autoreleasepoolpage_{}_offset", field);
    if (const auto stated = runtime.libobjc().variable<uint32_t>(symbol)) tally.add(*stated == offset);
  }
  if (const auto mask = runtime.libobjc().word(kPointerMaskSymbol))
    tally.add(*mask == kSplitPointerMask || *mask == (lowBits(8 * abi.wordSize) & ~abi.heap.poolRepeats.mask()));
  return tally;
}

// The runtime empties a page, and wipes its magic, before it frees it.
bool PoolPage::startsAt(const Abi& abi, Address address, Bytes bytes) {
  if (bytes.size() < poolHeaderSize(abi)) return false;
  const auto [page, next] = readPoolHeader(abi, address, bytes);
  const auto isLink = [&](Address other) { return other != address && other.isAligned(kSmallestPage); };
  return page.hasMagic || (isPoolSlot(abi, address, next) && next != address + poolHeaderSize(abi) &&
                           page.thread.value() >= kSmallestPage && page.thread - address >= abi.heap.poolPageSize &&
                           isLink(page.parent) && isLink(page.child) && (page.depth == 0) == !page.parent);
}

Result<PoolPage> PoolPage::read(const Runtime& runtime, Address address) {
  constexpr const char* kPage = "the autorelease pool page";
  const Abi& abi = runtime.abi();
  TRY(requireConsistent<testPoolPages>(runtime, kPage));
  auto [page, next] = readPoolHeader(abi, address, TRY(runtime.process().bytes(address, poolHeaderSize(abi), kPage)));
  if (!isPoolSlot(abi, address, next))
    return Fault::corrupt(address, kPage, "has a `next` that is not one of its slots");

  const Address begin = address + poolHeaderSize(abi);
  const Record words = TRY(runtime.record(begin, next - begin, kPage));
  const BitField repeats = abi.heap.poolRepeats;
  const auto mask = runtime.libobjc().word(kPointerMaskSymbol);
  const bool isSplit = mask ? *mask == kSplitPointerMask : abi.heap.poolRepeatsAreSplit;
  for (uint64_t offset = 0; offset < next - begin; offset += abi.wordSize) {
    const uint64_t word = words.word(offset);
    const uint64_t count = isSplit ? (BitField{48, 8}.of(word) << 4) | (word >> 60) : repeats.of(word);
    page.slots.push_back({begin + offset, Address(word & ~repeats.mask()), static_cast<uint32_t>(count) + 1});
  }
  return page;
}

}  // namespace objc_isa
