// Bytes read as a type encoding says. An encoding leaves out packing and the types of bit-fields, so a
// struct is taken apart only if its natural layout comes to exactly the size that the compiler recorded.
#pragma once

#include <string>
#include <vector>

#include "decoder/objc/type_encoding.h"
#include "decoder/support/address.h"
#include "decoder/support/bytes.h"

namespace objc_isa {

constexpr uint64_t kMaxValueParts = 256;

struct TypedValue {
  enum class Kind : uint8_t {
    Opaque,
    Signed,
    Unsigned,
    BitField,  // Whether it is signed is not recorded.
    Bool,
    Float,
    Double,
    Object,
    Class,
    Selector,
    CString,
    Pointer,
    Array,
    Struct,
    Union,
    // Swift's. Each has a description, but for the last two.
    Text,
    Case,        // Parts: the payload.
    Closure,     // Bits: the code. Parts: the captures.
    Collection,  // Bits: the buffer.
    Pair,        // Of a dictionary.
  };

  Kind kind = Kind::Opaque;
  std::string_view name;  // Of a member.
  Bytes bytes;
  uint64_t bits = 0;   // A scalar's, not extended.
  unsigned width = 0;  // In bits.
  std::vector<TypedValue> parts;
  bool isCut = false;       // It has more parts than were decoded.
  std::string description;  // What a pointer leads to, for whoever can read that to fill in.
  std::string dynamicType;  // What an existential holds, or how a closure captured it.
  uint64_t count = 0;       // Of a collection.
  bool isDictionary = false;
  Address context;  // Of a closure.

  int64_t asSigned() const;
  double asReal() const;
};

TypedValue decodeValue(const Type& type, Bytes bytes, unsigned wordSize);
// Opaque if it does not lie within `bytes`.
TypedValue decodeBitField(Bytes bytes, uint64_t firstBit, uint64_t width);

}  // namespace objc_isa
