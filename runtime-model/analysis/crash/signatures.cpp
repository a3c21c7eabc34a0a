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

}  // namespace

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

bool isOnStoreMarker(const CrashRecord& record, std::optional<uint64_t> receiver) {
  constexpr uint64_t kMarker = 0x400000000000bad0;
  constexpr uint64_t kLowHalf = 0xbad0;
  constexpr uint64_t kLargestOffset = 0x100;
  // The kernel may drop the top bits of a fault address, and a 32-bit runtime has none.
  const auto isMarker = [=](std::optional<uint64_t> word) { return word == kMarker || word == kLowHalf; };
  const bool hasNoAddress = record.exception == Exception::NonCanonical;
  return isMarker(receiver) || isMarker(record.faultAddress) ||
         record.faultAddress.value_or(0) - kMarker < kLargestOffset || (hasNoAddress && record.value("rdi") == kMarker);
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
