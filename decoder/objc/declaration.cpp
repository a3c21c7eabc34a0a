#include "decoder/objc/declaration.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "decoder/objc/type_encoding.h"

namespace objc_isa {
namespace {

std::string_view qualifierName(char letter) {
  switch (letter) {
  case 'r': return "const ";
  case 'n': return "in ";
  case 'N': return "inout ";
  case 'o': return "out ";
  case 'O': return "bycopy ";
  case 'R': return "byref ";
  case 'V': return "oneway ";
  case 'A': return "_Atomic ";
  default: return "_Complex ";
  }
}

std::string join(std::string_view base, std::string_view declarator) {
  const bool needsSpace = !declarator.empty() && !base.ends_with('*') && !declarator.starts_with('[');
  return std::string(base).append(needsSpace ? " " : "").append(declarator);
}

// "NSView<A><B>" gives "NSView<A, B> *".
std::string objectType(std::string_view name) {
  std::string text(name);
  for (size_t at = 0; (at = text.find("><", at)) != std::string::npos;) text.replace(at, 2, ", ");
  return name.empty() || name.starts_with('<') ? "id" + text : text + " *";
}

// NOLINTBEGIN(misc-no-recursion): the parser bounds the depth.
std::string declare(const Type& type, std::string_view declarator);

// A tag stands for its struct, as in the source. Only an anonymous one is spelled out.
std::string recordType(const Type& type) {
  if (!type.isTagged()) return defineRecord(type);
  return fmt::format("{} {}", type.keyword(), type.name);
}

std::string declareBlock(const Type& type, std::string_view declarator) {
  if (type.parts.size() < 2) return join("id /* block */", declarator);
  std::vector<std::string> arguments;
  for (size_t index = 2; index < type.parts.size(); ++index) arguments.push_back(declare(type.parts[index], ""));
  if (arguments.empty()) arguments.emplace_back("void");
  return declare(type.parts[0], fmt::format("(^{})({})", declarator, fmt::join(arguments, ", ")));
}

std::string declareUnqualified(const Type& type, std::string_view declarator) {
  switch (type.kind) {
  case Type::Kind::Scalar: return join(scalarName(type.code), declarator);
  case Type::Kind::Object: return join(objectType(type.name), declarator);
  case Type::Kind::Block: return declareBlock(type, declarator);
  case Type::Kind::Function: return fmt::format("void {}()", declarator);
  case Type::Kind::Array: return declare(type.parts[0], fmt::format("{}[{}]", declarator, type.count));
  case Type::Kind::Struct:
  case Type::Kind::Union: return join(recordType(type), declarator);
  case Type::Kind::BitField:
    return fmt::format("{} : {}", join(scalarName(type.count > 32 ? 'Q' : 'I'), declarator), type.count);
  case Type::Kind::Pointer: break;
  }
  const Type& pointee = type.parts[0];
  const bool bindsTighter = pointee.kind == Type::Kind::Array || pointee.kind == Type::Kind::Function;
  return declare(pointee, bindsTighter ? fmt::format("(*{})", declarator) : fmt::format("*{}", declarator));
}

std::string declare(const Type& type, std::string_view declarator) {
  std::string text;
  for (const char letter : type.qualifiers) text += qualifierName(letter);
  return text + declareUnqualified(type, declarator);
}
// NOLINTEND(misc-no-recursion)

// A C++ type has commas of its own, inside brackets.
std::string_view takeAttribute(std::string_view& attributes) {
  size_t length = 0;
  for (int open = 0; length < attributes.size() && (open > 0 || attributes[length] != ','); ++length) {
    const char letter = attributes[length];
    open += static_cast<int>(letter == '{' || letter == '(') - static_cast<int>(letter == '}' || letter == ')');
  }
  const std::string_view attribute = attributes.substr(0, length);
  attributes.remove_prefix(std::min(length + 1, attributes.size()));
  return attribute;
}

// Empty for the attributes that are not written between the parentheses.
std::string attributeKeyword(std::string_view attribute) {
  switch (attribute.empty() ? '\0' : attribute.front()) {
  case 'R': return "readonly";
  case 'C': return "copy";
  case '&': return "strong";
  case 'W': return "weak";
  case 'N': return "nonatomic";
  case 'G': return fmt::format("getter={}", attribute.substr(1));
  case 'S': return fmt::format("setter={}", attribute.substr(1));
  default: return "";
  }
}

// A bit for each colon, in a text of a word to a block. Near its end the words overlap, so nothing past it is read.
uint32_t colonsIn(std::string_view text) {
  using Letters = char __attribute__((vector_size(kTextWord)));
  const auto inWord = [&](size_t word) {
    const size_t at = std::min(word * kTextWord, text.size() - kTextWord);
    Letters letters;
    std::memcpy(&letters, &text[at], sizeof letters);
    const uint64_t bits = std::bit_cast<uint64_t>(letters == ':') & 0x8040201008040201U;
    return static_cast<uint32_t>((bits * 0x0101010101010101U) >> 56) << at;
  };
  return inWord(0) | inWord(1) | inWord(2) | inWord(3);
}

// Both sides must have a block of padding.
char* copyBlocks(const char* in, size_t size, char* out) {
  std::memcpy(out, in, kTextBlock);
  if (size > kTextBlock) std::memcpy(out, in, size);
  return out + size;
}

}  // namespace

std::optional<std::string> declareVariable(std::string_view encoding, std::string_view name) {
  const auto type = parseType(encoding);
  return type ? std::optional(declare(*type, name)) : std::nullopt;
}

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth.
std::string defineRecord(const Type& record) {
  std::string text = fmt::format("{} {{ ", record.isTagged() ? recordType(record) : std::string(record.keyword()));
  for (size_t index = 0; const Type& member : record.parts) {
    const bool isPadding = member.kind == Type::Kind::BitField && member.count == 0;
    text += declare(member, member.fieldName.empty() && !isPadding ? fmt::format("field{}", index) : member.fieldName) +
            "; ";
    ++index;
  }
  return text + "}";
}

Signature::Signature(const std::vector<Type>& types) {
  if (types.size() < 3) return;
  const auto add = [&](const std::string& piece) {
    pieces_ += piece;
    sizes_.push_back(piece.size());
  };
  add("(" + objc_isa::declare(types.front(), "") + ")");
  for (size_t index = 3; index < types.size(); ++index)
    add(fmt::format("({})arg{}{}", objc_isa::declare(types[index], ""), index - 2,
                    index + 1 < types.size() ? " " : ""));
  pieces_.append(kTextBlock, ' ');
}

// A large dump spends most of its time here, so all is copied in whole blocks. To be read so, the selector is first put
// beyond where the declaration can reach.
bool Signature::declare(std::string_view selector, PaddedText& text) const {
  if (sizes_.empty()) return false;
  const size_t reach = pieces_.size() + selector.size();
  char* out = text.room(reach + selector.size() + kTextBlock);
  char* const padded = out + reach;
  std::memset(copyText(selector, padded), 0, kTextWord);
  const char* piece = pieces_.data();
  auto size = sizes_.begin();
  const auto putPiece = [&] {
    out = copyBlocks(piece, *size, out);
    piece += *size++;
  };
  size_t done = 0;
  const auto putSelector = [&](size_t end) {
    out = copyBlocks(padded + done, end - done, out);
    done = end;
  };
  putPiece();
  for (size_t at = 0; at < selector.size(); at += kTextBlock) {
    const std::string_view block = selector.substr(at, kTextBlock);
    uint32_t colons = colonsIn(block.size() < kTextWord ? std::string_view(padded + at, kTextWord) : block);
    for (; colons != 0; colons &= colons - 1) {
      if (size == sizes_.end()) return false;
      putSelector(at + std::countr_zero(colons) + 1);
      putPiece();
    }
  }
  if (size != sizes_.end()) return false;
  putSelector(selector.size());
  text.endAt(out);
  return true;
}

std::optional<std::string> declareMethod(std::string_view selector, std::string_view types) {
  const auto parsed = parseSignature(types);
  PaddedText text;
  return parsed && Signature(*parsed).declare(selector, text) ? std::optional(std::string(text.view())) : std::nullopt;
}

std::string_view propertyEncoding(std::string_view attributes) {
  return attributes.starts_with('T') ? takeAttribute(attributes).substr(1) : "";
}

Accessors accessorsOf(std::string_view name, std::string_view attributes) {
  Accessors accessors{std::string(name), std::string("set").append(name).append(":")};
  if (char& first = accessors.setter[3]; first >= 'a' && first <= 'z') first -= 'a' - 'A';
  while (!attributes.empty()) {
    const std::string_view attribute = takeAttribute(attributes);
    if (attribute.starts_with('G')) accessors.getter = attribute.substr(1);
    if (attribute.starts_with('S')) accessors.setter = attribute.substr(1);
    accessors.isReadOnly |= attribute.starts_with('R');
  }
  return accessors;
}

std::optional<std::string> declareProperty(std::string_view name, std::string_view attributes, PropertyOwner owner) {
  const std::optional<std::string> variable = declareVariable(propertyEncoding(attributes), name);
  std::vector<std::string> keywords;
  std::array<bool, 256> isSeen{};
  if (owner == PropertyOwner::Class) keywords.emplace_back("class");
  while (!attributes.empty()) {
    const std::string_view attribute = takeAttribute(attributes);
    // With two getters, this and accessorsOf would tell of different ones.
    if (!attribute.empty() && std::exchange(isSeen.at(static_cast<uint8_t>(attribute.front())), true))
      return std::nullopt;
    if (auto keyword = attributeKeyword(attribute); !keyword.empty()) keywords.push_back(std::move(keyword));
  }
  if (!variable) return std::nullopt;
  if (keywords.empty()) return "@property " + *variable;
  return fmt::format("@property ({}) {}", fmt::join(keywords, ", "), *variable);
}

}  // namespace objc_isa
