#include "decoder/reports/scanner.h"

#include <array>
#include <bit>
#include <cstring>

namespace objc_isa::crash {
namespace {

using Letters = char __attribute__((vector_size(16)));

Letters lettersAt(const char* text) {
  Letters letters;
  std::memcpy(&letters, text, sizeof letters);
  return letters;
}

}  // namespace

// It passes 64 places at a time if none has the first, the middle and the last letter. That is several times as fast
// as memmem, and as std::string_view::find where the first letter is a common one.
size_t findText(std::string_view text, std::string_view part, size_t from) {
  constexpr size_t kStride = 4 * sizeof(Letters);
  if (part.size() < 2) return text.find(part, from);
  const size_t middle = part.size() / 2;
  const size_t last = part.size() - 1;
  for (; from + kStride + last <= text.size(); from += kStride) {
    const auto hits = [&](size_t block) {
      const char* at = &text[from + (block * sizeof(Letters))];
      return (lettersAt(at) == part[0]) & (lettersAt(at + middle) == part[middle]) &
             (lettersAt(at + last) == part[last]);
    };
    const auto halves = std::bit_cast<std::array<uint64_t, 2>>(hits(0) | hits(1) | hits(2) | hits(3));
    if ((halves[0] | halves[1]) == 0) continue;
    if (const size_t at = text.substr(0, from + kStride + last).find(part, from); at != kNowhere) return at;
  }
  return text.find(part, from);
}

}  // namespace objc_isa::crash
