// The parser of @encode strings. The tree borrows its names from the encoding.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace objc_isa {

constexpr unsigned kMaxTypeDepth = 64;

struct Type {
  enum class Kind : uint8_t { Scalar, Object, Block, Pointer, Function, Array, Struct, Union, BitField };

  Kind kind = Kind::Scalar;
  char code = 0;                // A scalar's letter.
  std::string_view qualifiers;  // The letters before the type: r, n, N, o, O, R, V, A, j.
  std::string_view name;        // A struct's tag, or an object's class and <protocols>.
  std::string_view fieldName;   // Where this is a struct's member and the compiler named it.
  uint64_t count = 0;           // An array's length or a bit-field's width.
  // The pointee, the element, the members, or a block's return type, itself and its arguments.
  std::vector<Type> parts;

  // The compiler could not encode it, as with _Float16 or a vector.
  bool isUnknown() const { return kind == Kind::Scalar && (code == ' ' || code == '?'); }
  // Of a struct or a union.
  bool isTagged() const { return !name.empty() && name != "?"; }
  std::string_view keyword() const { return kind == Kind::Struct ? "struct" : "union"; }
};

// Each gives nothing unless all of the text is valid and nests no deeper than kMaxTypeDepth.
std::optional<Type> parseType(std::string_view encoding);
// The return type, self, _cmd and the arguments, without their frame offsets.
std::optional<std::vector<Type>> parseSignature(std::string_view encoding);

// The C spelling of a scalar's letter, or empty.
std::string_view scalarName(char code);

}  // namespace objc_isa
