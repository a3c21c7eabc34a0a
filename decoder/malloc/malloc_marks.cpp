#include "decoder/malloc/malloc_marks.h"

namespace objc_isa {

std::optional<std::string> freedSignature(uint64_t word, bool isMasked, std::optional<uint64_t> block) {
  if (word == 0) return "zero, as free() leaves it";
  if (isFill(word, kScribbleFreed)) return "0x55, which MallocScribble writes over freed memory";
  if (isFill(word, kScribbleReturned)) return "0xdd, which MallocScribble writes over memory given back to the system";
  // Up to macOS 10.13. An isa mask takes off both of its ends, and a real class's address can end as it then does.
  const bool isOldGuard = isMasked ? (word & 0xfff8) == 0xbea8 : (word & ~kNanoCookieMask) == 0xbadd00000000bead;
  if (isOldGuard) return "the nano allocator's guard word for a free block";
  if (block && word != *block && ((word ^ *block) & 0xffff) == 0) return "the nano allocator's mark for a free block";
  // A link is rotated right by 4, with a checksum in the top 4 bits. On arm64e from macOS 13 it is signed instead.
  const uint64_t link = word << 4;
  if (link == 0 || (block && (link >> 32) != 0 && (link >> 32) == (*block >> 32)))
    return "a link in the tiny allocator's free list";
  return std::nullopt;
}

}  // namespace objc_isa
