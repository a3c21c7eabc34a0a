#include "runtime-model/analysis/crash/signatures.h"

#include <algorithm>

#include "decoder/support/bit_field.h"
#include "decoder/support/bytes.h"
#include "runtime-model/analysis/crash/faulting_load.h"

namespace objc_isa::crash {
namespace {

constexpr uint64_t kPoolMagic = 0xa1a1a1a1;
constexpr uint64_t kPoolScribble = 0xa3a3a3a3a3a3a3a3;
constexpr uint64_t kPoolEntryMask = 0x0f00ffffffffffff;

// An isa mask keeps at least these bits.
bool isFill(uint64_t word, uint64_t fill) { return ((word ^ fill) & 0xfffffff8) == 0; }

}  // namespace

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

std::optional<std::string> neverAnObject(const CrashRecord& record, uint64_t pointer) {
  const uint64_t wordSize = record.wordSize();
  if (pointer < 16 * kSmallestPage) return fmt::format("the small integer {}, not an address", pointer);
  if (isFill(pointer, kScribbleFreed))
    return "0x55 from MallocScribble: it was read out of something that had been freed";
  if (isFill(pointer, kScribbleNew))
    return "0xaa from MallocScribble: it was read from memory that was never initialized";
  if (pointer == kPoolScribble) return "a slot of an autorelease pool that had already been popped";
  if (const auto text = asPrintableText(pointer)) return fmt::format("the text \"{}\"", *text);
  if (pointer % wordSize != 0) return fmt::format("not aligned to {} bytes", wordSize);
  if (const ReportedImage* image = record.imageContaining(Address(pointer)))
    return fmt::format("in the code or constants of {}, as a C string or a selector is", image->name);
  return std::nullopt;
}

std::vector<std::string> harmlessSigns(const CrashRecord& record) {
  std::vector<std::string> signs;
  std::vector<std::string_view> constants;
  for (const auto& [name, held] : record.registers) {
    if (held.value == kPoolMagic || held.value == kPoolScribble || held.value == kPoolEntryMask)
      constants.emplace_back(name);
  }
  if (!constants.empty() && isDrainingPool(record.frames))
    signs.push_back(fmt::format("{} (constants of the pool's loop)", fmt::join(constants, ", ")));
  if (record.hasAuthenticationNote)
    signs.emplace_back("\"possible pointer authentication failure\" (said of any address with high bits set)");
  const auto far = record.value("far");
  if (far && record.faultAddress && stripped(record, *far) != stripped(record, *record.faultAddress))
    signs.emplace_back("far and esr (they are from a later exception, not from this fault)");
  if (record.exception == Exception::NonCanonical)
    signs.emplace_back("the fault address (a general-protection fault has none, so it is zero or stale)");
  return signs;
}

}  // namespace objc_isa::crash
