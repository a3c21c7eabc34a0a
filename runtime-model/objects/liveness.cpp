#include "runtime-model/objects/liveness.h"

#include "decoder/malloc/malloc_marks.h"

namespace objc_isa {
namespace {

// The nano and xzone allocators start each free block with one secret XORed with the block's address.
bool sharesFreeListCookie(const Runtime& runtime, Address address, uint64_t word) {
  const uint64_t cookie = word ^ address.value();
  // A row of pointers to a row of objects has a constant XOR too, but each of those leads to memory.
  const bool isNano = (cookie & ~kNanoCookieMask) == 0 && (cookie >> 32) != 0;
  if (runtime.abi().wordSize != 8 || !address.isAligned(kMallocQuantum)) return false;
  // So has a row of classes, whose metaclasses a short copy may lack.
  if (runtime.process().absenceAt(address) == Absence::InImage) return false;
  if ((cookie >> 47) == 0 && !(isNano && runtime.process().readSome(Address(word)).empty())) return false;
  const Address page = address.alignedDown(kSmallestPage);
  unsigned blocks = 0;
  Chunk chunk;
  // The search wants no byte, and reads only the words that match, so that a capture keeps those and not the page.
  for (Address at = page; at - page < kSmallestPage; at = at + kMallocQuantum) {
    if (!chunk.contains(at)) chunk = runtime.process().source().chunkAt(at, 0);
    if (tryLoad<uint64_t>(chunk.bytes, at - chunk.start) == (cookie ^ at.value()) && runtime.word(at, "")) ++blocks;
  }
  return blocks >= 3;
}

const char* freeMarkAt(const Runtime& runtime, Address address) {
  const uint64_t word = runtime.word(address, "").valueOr(0);
  if (isFilledWith(word, runtime.abi().wordSize, kScribbleFreed))
    return "it is filled with 0x55, which MallocScribble writes over freed memory";
  if (word != 0 && sharesFreeListCookie(runtime, address, word))
    return "by all appearances: it starts, as other blocks in its page do, with malloc's free-list cookie";
  return nullptr;
}

struct ZonesMemo : libmalloc::Zones {
  explicit ZonesMemo(const Runtime& runtime) : Zones(runtime.process()) {}
};

}  // namespace

const libmalloc::Zones& zonesOf(const Runtime& runtime) { return runtime.memo<ZonesMemo>(); }

Allocation blockAt(const Runtime& runtime, Address address, Marks marks) {
  if (runtime.process().inSharedCache(address)) return {{.state = Allocation::State::NotHeap}};
  Allocation allocation{zonesOf(runtime).blockAt(address)};
  if (allocation.state == Allocation::State::Unknown && marks == Marks::Consulted)
    allocation.mark = freeMarkAt(runtime, address);
  return allocation;
}

}  // namespace objc_isa
