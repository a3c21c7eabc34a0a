#include "commands/files/source_names.h"

#include <algorithm>
#include <array>
#include <functional>

#include "commands/output/escape.h"

namespace objc_isa {
namespace {

// Swift allows most of these as names.
constexpr auto kReservedWords = std::to_array<std::string_view>(
    {"asm",    "auto",   "break",    "case",     "char",   "const",    "continue", "default",  "do",
     "double", "else",   "enum",     "extern",   "float",  "for",      "goto",     "if",       "inline",
     "int",    "long",   "register", "restrict", "return", "short",    "signed",   "sizeof",   "static",
     "struct", "switch", "typedef",  "typeof",   "union",  "unsigned", "void",     "volatile", "while"});

bool startsWithDigit(std::string_view name) { return !name.empty() && name.front() >= '0' && name.front() <= '9'; }

// Past ASCII, whatever is written as it is passes for a letter.
bool isWord(std::string_view name) {
  if (name.empty() || startsWithDigit(name)) return false;
  if (std::ranges::all_of(name, isIdentifierLetter)) return true;
  return std::ranges::all_of(name, [](char letter) { return isIdentifierLetter(letter) || (letter & 0x80) != 0; }) &&
         escaped(name) == name;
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

bool isIdentifierLetter(char letter) {
  return static_cast<unsigned char>((letter | 0x20) - 'a') < 26 || static_cast<unsigned char>(letter - '0') < 10 ||
         letter == '_' || letter == '$';
}

bool isIdentifier(std::string_view name) { return isWord(name) && std::ranges::count(kReservedWords, name) == 0; }

// A part may be a keyword, and any but the last may be empty.
bool isSelectorName(std::string_view selector) {
  if (!selector.ends_with(':')) return isWord(selector);
  for (size_t colon = 0; !selector.empty(); selector.remove_prefix(colon + 1)) {
    colon = selector.find(':');
    if (colon != 0 && !isWord(selector.substr(0, colon))) return false;
  }
  return true;
}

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
