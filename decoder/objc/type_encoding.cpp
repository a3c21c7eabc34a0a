#include "decoder/objc/type_encoding.h"

#include <algorithm>

#include "decoder/support/number.h"

namespace objc_isa {
namespace {

constexpr std::string_view kDigits = "0123456789";

// NOLINTBEGIN(misc-no-recursion): bounded by kMaxTypeDepth.
class Parser {
public:
  explicit Parser(std::string_view text) : rest_(text) {}

  bool atEnd() const { return rest_.empty(); }

  // `closer` ends the enclosing struct when its members have names, and is 0 otherwise.
  std::optional<Type> type(unsigned depth, char closer = 0) {
    Type type;
    type.qualifiers = takeWhile("rnNoORVAj");
    if (atEnd() || depth > kMaxTypeDepth) return std::nullopt;
    type.code = take(1).front();
    if (!body(type, depth + 1, closer)) return std::nullopt;
    return type;
  }

  void skipFrameOffset() {
    takeWhile("+-");
    takeWhile(kDigits);
  }

private:
  bool body(Type& type, unsigned depth, char closer) {
    switch (type.code) {
    case '@': return accept('?') ? block(type, depth) : object(type, closer);
    case '^': return pointer(type, depth, closer);
    case '[': type.kind = Type::Kind::Array; return count(type) && part(type, depth, 0) && accept(']');
    case 'b': type.kind = Type::Kind::BitField; return count(type);
    case '{': type.kind = Type::Kind::Struct; return members(type, depth, '}');
    case '(': type.kind = Type::Kind::Union; return members(type, depth, ')');
    default: return !scalarName(type.code).empty();
    }
  }

  bool part(Type& whole, unsigned depth, char closer) {
    auto parsed = type(depth, closer);
    if (parsed) whole.parts.push_back(std::move(*parsed));
    return parsed.has_value();
  }

  // Only behind a pointer does ? stand for a function.
  bool pointer(Type& type, unsigned depth, char closer) {
    type.kind = Type::Kind::Pointer;
    if (!part(type, depth, closer)) return false;
    if (type.parts[0].code == '?') type.parts[0].kind = Type::Kind::Function;
    return true;
  }

  bool count(Type& type) {
    const auto number = parseDigits(takeWhile(kDigits));
    type.count = number.value_or(0);
    return number.has_value();
  }

  bool block(Type& type, unsigned depth) {
    type.kind = Type::Kind::Block;
    if (!accept('<')) return true;
    while (!accept('>')) {
      if (!part(type, depth, 0)) return false;
    }
    return true;
  }

  // Among named members, the quotes after @ hold its class only if no type follows them.
  bool object(Type& type, char closer) {
    type.kind = Type::Kind::Object;
    if (!rest_.starts_with('"')) return true;
    const std::string_view before = rest_;
    const auto name = quoted();
    if (!name) return false;
    if (closer != 0 && !rest_.starts_with('"') && !rest_.starts_with(closer)) {
      rest_ = before;
    } else {
      type.name = *name;
    }
    return true;
  }

  bool members(Type& type, unsigned depth, char closer) {
    type.name = tag(closer);
    if (!accept('=')) return accept(closer);
    while (!accept(closer)) {
      const auto fieldName = quoted();
      // clang writes nothing for a vector type, so a name can stand alone.
      if (fieldName && (rest_.starts_with('"') || rest_.starts_with(closer))) {
        type.parts.emplace_back().code = ' ';
      } else if (!part(type, depth, fieldName ? closer : '\0')) {
        return false;
      }
      type.parts.back().fieldName = fieldName.value_or("");
    }
    return true;
  }

  // A C++ tag can hold any punctuation between its angle brackets.
  std::string_view tag(char closer) {
    size_t length = 0;
    for (int open = 0; length < rest_.size(); ++length) {
      const char letter = rest_[length];
      if (open <= 0 && (letter == '=' || letter == closer)) break;
      open += static_cast<int>(letter == '<') - static_cast<int>(letter == '>');
    }
    return take(length);
  }

  std::optional<std::string_view> quoted() {
    if (!rest_.starts_with('"')) return std::nullopt;
    const size_t close = rest_.find('"', 1);
    if (close == std::string_view::npos) return std::nullopt;
    return take(close + 1).substr(1, close - 1);
  }

  bool accept(char letter) { return rest_.starts_with(letter) && !take(1).empty(); }
  std::string_view takeWhile(std::string_view letters) { return take(rest_.find_first_not_of(letters)); }
  std::string_view take(size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::string_view rest_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::optional<Type> parseType(std::string_view encoding) {
  Parser parser(encoding);
  auto type = parser.type(0);
  return parser.atEnd() ? std::move(type) : std::nullopt;
}

std::optional<std::vector<Type>> parseSignature(std::string_view encoding) {
  Parser parser(encoding);
  std::vector<Type> types;
  while (!parser.atEnd()) {
    auto type = parser.type(0);
    if (!type) return std::nullopt;
    types.push_back(std::move(*type));
    parser.skipFrameOffset();
  }
  return types;
}

std::string_view scalarName(char code) {
  switch (code) {
  case 'c': return "char";
  case 'C': return "unsigned char";
  case 's': return "short";
  case 'S': return "unsigned short";
  case 'i': return "int";
  case 'I': return "unsigned int";
  case 'l': return "long";
  case 'L': return "unsigned long";
  case 'q': return "long long";
  case 'Q': return "unsigned long long";
  case 't': return "__int128";
  case 'T': return "unsigned __int128";
  case 'f': return "float";
  case 'd': return "double";
  case 'D': return "long double";
  case 'B': return "_Bool";
  case 'v': return "void";
  case '*': return "char *";
  case '#': return "Class";
  case ':': return "SEL";
  case '?':
  case ' ': return "/* unknown type */";
  default: return "";
  }
}

}  // namespace objc_isa
