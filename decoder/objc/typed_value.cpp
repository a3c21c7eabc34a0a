#include "decoder/objc/typed_value.h"

#include <algorithm>

#include "decoder/support/bit_field.h"

namespace objc_isa {
namespace {

using ValueKind = TypedValue::Kind;

constexpr uint64_t kLargestType = uint64_t{1} << 32;

struct Extent {
  uint64_t size = 0;
  uint64_t alignment = 1;
  ValueKind kind = ValueKind::Opaque;
  std::vector<uint64_t> memberBits;  // Where each member starts.
};

std::optional<Extent> scalarExtent(char code, unsigned wordSize) {
  const auto of = [](uint64_t size, ValueKind kind) { return Extent{size, size, kind, {}}; };
  const ValueKind integer = code >= 'a' ? ValueKind::Signed : ValueKind::Unsigned;
  switch (code) {
  case 'c':
  case 'C': return of(1, integer);
  case 's':
  case 'S': return of(2, integer);
  case 'i':
  case 'I':
  case 'l':
  case 'L': return of(4, integer);
  case 'q':
  case 'Q': return of(8, integer);
  case 'B': return of(1, ValueKind::Bool);
  case 'f': return of(4, ValueKind::Float);
  case 'd': return of(8, ValueKind::Double);
  case '*': return of(wordSize, ValueKind::CString);
  case '#': return of(wordSize, ValueKind::Class);
  case ':': return of(wordSize, ValueKind::Selector);
  default: return std::nullopt;
  }
}

// The parser bounds how deep these go.
// NOLINTBEGIN(misc-no-recursion)
std::optional<Extent> extentOf(const Type& type, unsigned wordSize);

// Bit-fields are taken to be ints, as nearly all are, unless they are too wide.
std::optional<Extent> recordExtent(const Type& type, unsigned wordSize) {
  const bool isUnion = type.kind == Type::Kind::Union;
  Extent extent{0, 1, isUnion ? ValueKind::Union : ValueKind::Struct, {}};
  uint64_t end = 0;
  for (const Type& member : type.parts) {
    const bool isBits = member.kind == Type::Kind::BitField;
    const auto part = isBits ? scalarExtent(member.count > 32 ? 'Q' : 'I', wordSize) : extentOf(member, wordSize);
    if (!part || (isBits && member.count > 64)) return std::nullopt;
    const uint64_t unit = 8 * part->alignment;
    const uint64_t width = isBits ? member.count : 8 * part->size;
    uint64_t start = isUnion ? 0 : end;
    if (!isBits || width == 0 || (start % unit) + width > unit) start = alignUp(start, unit);
    extent.memberBits.push_back(start);
    extent.alignment = std::max(extent.alignment, part->alignment);
    end = std::max(end, start + width);
  }
  extent.size = alignUp(alignUp(end, 8) / 8, extent.alignment);
  return extent.size != 0 && extent.size < kLargestType ? std::optional(extent) : std::nullopt;
}

std::optional<Extent> extentOf(const Type& type, unsigned wordSize) {
  switch (type.kind) {
  case Type::Kind::Scalar: return scalarExtent(type.code, wordSize);
  case Type::Kind::Object:
  case Type::Kind::Block: return Extent{wordSize, wordSize, ValueKind::Object, {}};
  case Type::Kind::Pointer: return Extent{wordSize, wordSize, ValueKind::Pointer, {}};
  case Type::Kind::Struct:
  case Type::Kind::Union: return recordExtent(type, wordSize);
  case Type::Kind::Array: break;
  default: return std::nullopt;
  }
  const auto element = type.parts.empty() ? std::nullopt : extentOf(type.parts.front(), wordSize);
  if (!element || type.count >= kLargestType || element->size * type.count >= kLargestType) return std::nullopt;
  return Extent{element->size * type.count, element->alignment, ValueKind::Array, {}};
}

TypedValue decodeWithin(const Type& type, Bytes bytes, unsigned wordSize, uint64_t& partsLeft) {
  TypedValue value;
  value.bytes = bytes;
  const auto extent = extentOf(type, wordSize);
  if (!extent || extent->size != bytes.size()) return value;
  value.kind = extent->kind;
  if (value.kind < ValueKind::Array) {
    std::memcpy(&value.bits, bytes.data(), bytes.size());
    value.width = static_cast<unsigned>(8 * bytes.size());
    return value;
  }

  const bool isArray = value.kind == ValueKind::Array;
  const uint64_t count = isArray ? type.count : type.parts.size();
  for (uint64_t index = 0; index < count && partsLeft != 0; ++index) {
    --partsLeft;
    const Type& part = type.parts[isArray ? 0 : index];
    if (part.kind == Type::Kind::BitField) {
      value.parts.push_back(decodeBitField(bytes, extent->memberBits[index], part.count));
    } else {
      const uint64_t size = extentOf(part, wordSize)->size;
      const uint64_t offset = isArray ? index * size : extent->memberBits[index] / 8;
      value.parts.push_back(decodeWithin(part, clamp(bytes, offset, size), wordSize, partsLeft));
    }
    value.parts.back().name = part.fieldName;
  }
  value.isCut = value.parts.size() < count;
  return value;
}
// NOLINTEND(misc-no-recursion)

}  // namespace

int64_t TypedValue::asSigned() const { return BitField{0, width}.signedOf(bits); }

double TypedValue::asReal() const {
  return kind == Kind::Float ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

TypedValue decodeValue(const Type& type, Bytes bytes, unsigned wordSize) {
  uint64_t partsLeft = kMaxValueParts;
  return decodeWithin(type, bytes, wordSize, partsLeft);
}

TypedValue decodeBitField(Bytes bytes, uint64_t firstBit, uint64_t width) {
  TypedValue value;
  if (width > 64 || firstBit + width > 8 * bytes.size()) return value;
  value.kind = ValueKind::BitField;
  value.width = static_cast<unsigned>(width);
  for (uint64_t bit = 0; bit < width; ++bit)
    value.bits |= ((uint64_t{bytes[(firstBit + bit) / 8]} >> ((firstBit + bit) % 8)) & 1) << bit;
  return value;
}

}  // namespace objc_isa
