#include "commands/files/source_names.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>

#include "commands/output/escape.h"
#include "decoder/support/bytes.h"

namespace objc_isa {
namespace {

// Swift allows most of these as names.
constexpr auto kReservedWords = std::to_array<std::string_view>(
    {"asm",    "auto",   "break",    "case",     "char",   "const",    "continue", "default",  "do",
     "double", "else",   "enum",     "extern",   "float",  "for",      "goto",     "if",       "inline",
     "int",    "long",   "register", "restrict", "return", "short",    "signed",   "sizeof",   "static",
     "struct", "switch", "typedef",  "typeof",   "union",  "unsigned", "void",     "volatile", "while"});

constexpr size_t kLongestReservedWord = 8;

enum Sort : uint8_t { kDigit = 1, kColon = 2, kLetter = 4, kPastAscii = 8, kOther = 16 };

constexpr auto kSorts = [] {
  std::array<uint8_t, 256> sorts{};
  for (unsigned byte = 0; byte < sorts.size(); ++byte) {
    sorts[byte] = byte < 0x80 ? kOther : kPastAscii;
    if ((byte | 0x20) - 'a' < 26 || byte == '_' || byte == '$') sorts[byte] = kLetter;
    if (byte - '0' < 10) sorts[byte] = kDigit;
  }
  sorts[':'] = kColon;
  return sorts;
}();

using Letters = uint8_t __attribute__((vector_size(16)));

// Two words of a text that has at least one. Near its end they overlap, so nothing past it is read.
Letters twoWordsOf(std::string_view text, size_t at) {
  using Words = uint64_t __attribute__((vector_size(16)));
  const auto word = [&](size_t place) { return load<uint64_t>(asBytes(text), std::min(place, text.size() - 8)); };
  return std::bit_cast<Letters>(Words{word(at), word(at + 8)});
}

// A quick yes for most of the selectors of a dump, with no branch on a letter and few on the size.
bool isLongAndPlain(std::string_view name, unsigned unwanted) {
  if (name.size() <= 8 || kSorts[static_cast<uint8_t>(name.front())] != kLetter) return false;
  const uint8_t colon = (unwanted & kColon) != 0 ? '_' : ':';
  const auto goodAt = [&](size_t at) {
    const Letters previous = twoWordsOf(name.substr(0, name.size() - 1), at);
    const Letters letters = twoWordsOf(name.substr(1), at);
    return ((letters | 0x20) - 'a' < 26) | (letters == '_') | (letters == colon) |
           ((letters - '0' < 10) & (previous != ':'));
  };
  for (size_t at = 0; at + 1 < name.size(); at += 2 * sizeof(Letters)) {
    const auto [low, high] = std::bit_cast<std::array<uint64_t, 2>>(goodAt(at) & goodAt(at + sizeof(Letters)));
    if ((low & high) != UINT64_MAX) return false;
  }
  return true;
}

// Whether it is words and colons, with none of the `unwanted`. Past ASCII, whatever is written as it is passes for a
// letter.
bool isWords(std::string_view name, unsigned unwanted) {
  if (isLongAndPlain(name, unwanted)) return true;
  unsigned seen = 0;
  unsigned digitsFirst = 0;
  for (unsigned previous = kColon; const uint8_t byte : name) {
    digitsFirst |= kSorts[byte] & (previous / kColon);
    seen |= previous = kSorts[byte];
  }
  return seen != 0 && (seen & (kOther | unwanted)) == 0 && (digitsFirst & kDigit) == 0 &&
         ((seen & kPastAscii) == 0 || escaped(name) == name);
}

// "NSView<A><B>", "<A>" or nothing.
bool isObjectName(std::string_view name) {
  const size_t open = std::min(name.find('<'), name.size());
  if (open != 0 && !isIdentifier(name.substr(0, open))) return false;
  for (name.remove_prefix(open); !name.empty(); name.remove_prefix(name.find('>') + 1)) {
    const size_t close = name.find('>');
    if (!name.starts_with('<') || close == std::string_view::npos || !isIdentifier(name.substr(1, close - 1)))
      return false;
  }
  return true;
}

}  // namespace

bool isIdentifierLetter(char letter) { return (kSorts[static_cast<uint8_t>(letter)] & (kLetter | kDigit)) != 0; }

bool isIdentifier(std::string_view name) {
  return isWords(name, kColon) &&
         (name.size() > kLongestReservedWord || name.front() < 'a' || std::ranges::count(kReservedWords, name) == 0);
}

// A part may be a keyword.
bool isSelectorName(std::string_view selector) { return isWords(selector, selector.ends_with(':') ? 0 : kColon); }

std::string identifierFor(std::string_view name) {
  std::string result(name);
  if (isIdentifier(name)) return result;
  std::ranges::replace_if(result, std::not_fn(isIdentifierLetter), '_');
  return isIdentifier(result) ? result : "_" + result;
}

// NOLINTBEGIN(misc-no-recursion): the parser bounds the depth.
bool isPlainC(const Type& type, bool isBehindPointer) {
  if (type.isUnknown() || (!type.fieldName.empty() && !isIdentifier(type.fieldName))) return false;
  if (type.kind == Type::Kind::Object) return isObjectName(type.name);
  if ((type.kind == Type::Kind::Struct || type.kind == Type::Kind::Union) && type.isTagged()) {
    if (!isIdentifier(type.name) || isBehindPointer) return isIdentifier(type.name);
  }
  return std::ranges::all_of(type.parts,
                             [&](const Type& part) { return isPlainC(part, type.kind == Type::Kind::Pointer); });
}
// NOLINTEND(misc-no-recursion)

}  // namespace objc_isa
