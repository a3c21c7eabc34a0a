#include "runtime-model/objc/tables/pool_page.h"

namespace objc_isa {

Result<PoolPage> PoolPage::read(const Runtime& runtime, Address address) {
  constexpr const char* kPage = "an autorelease pool page";
  const Abi& abi = runtime.abi();
  const Record head = TRY(runtime.record(address + 16, abi.words(4) + 8, kPage));
  const Address begin = address + 16 + abi.words(4) + 8;
  const Address next = abi.strip(head.wordAt(0));
  if (next < begin || next - address > abi.heap.poolPageSize || !next.isAligned(abi.wordSize))
    return Fault::corrupt(address, kPage, "has a `next` that is not one of its slots");

  PoolPage page{address, abi.strip(head.wordAt(1)), head.u32(abi.words(4)), {}};
  const Record words = TRY(runtime.record(begin, next - begin, kPage));
  const BitField repeats = abi.heap.poolRepeats;
  for (uint64_t offset = 0; offset < next - begin; offset += abi.wordSize) {
    const uint64_t word = words.word(offset);
    page.slots.push_back(
        {begin + offset, Address(word & ~repeats.mask()), static_cast<uint32_t>(repeats.of(word)) + 1});
  }
  return page;
}

}  // namespace objc_isa
