#include "decoder/objc/isa_table.h"

#include <algorithm>

namespace objc_isa {
namespace {

uint64_t classMaskOf(const IsaLayout& layout) { return layout.index.exists() ? layout.index.mask() : layout.classMask; }

std::vector<uint64_t> classBitsOf(std::span<const KnownIsa> isas) {
  std::vector<uint64_t> bits(isas.size());
  std::ranges::transform(isas, bits.begin(), &KnownIsa::classBits);
  return bits;
}

}  // namespace

IsaTable::IsaTable(const IsaLayout& layout, unsigned wordSize, std::span<const KnownIsa> isas)
    : filter_(classBitsOf(isas), classMaskOf(layout)) {
  const bool isSettled = layout.count != IsaLayout::Count::Unsettled;
  probe_.rawMask = lowBits(8 * wordSize) & ~layout.signature.mask();
  probe_.packedMask = 1 | classMaskOf(layout) | layout.magicMask | (isSettled ? layout.unused.mask() : 0);
  probe_.deadMask = layout.extraRc.mask() | layout.hasSidetableRc.mask();
  probe_.deadValue = isSettled ? 0 : UINT64_MAX;
  if (layout.count == IsaLayout::Count::FromZero) probe_.deadMask = probe_.deadValue = layout.deallocating.mask();

  // Sparse, since a collision costs a mispredicted branch. A probe runs on past the slots, and never wraps.
  const size_t slots = std::bit_ceil(std::max<size_t>(4 * isas.size(), 1 << 13));
  entries_.resize(slots + isas.size());
  probe_.entries = entries_.data();
  probe_.slotMask = slots - 1;
  for (const KnownIsa& isa : isas) {
    const uint64_t key = isa.isRaw ? isa.classBits : isa.classBits | layout.magicValue | 1;
    size_t slot = probe_.homeOf(key);
    while (entries_[slot].key != 0) ++slot;
    entries_[slot] = {key, isa.cls, isa.instanceSize};
  }
}

}  // namespace objc_isa
