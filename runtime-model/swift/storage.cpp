#include "runtime-model/swift/storage.h"

#include <array>

#include "decoder/objc/tagged.h"
#include "decoder/support/number.h"
#include "runtime-model/reflection/metadata.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa::swift {
namespace {

constexpr const char* kContext = "a closure's context";
constexpr const char* kBuffer = "the collection's buffer";
constexpr uint32_t kMostCaptures = 1024;
constexpr uint32_t kMostSources = 128;
constexpr uint64_t kMostItems = uint64_t{1} << 32;

}  // namespace

PlacedValue valueInBox(const Layout& layout, Address box) {
  return {&layout, box + alignUp(kHeaderSize, layout.alignment), box};
}

// Three words for the value, then its type.
Result<PlacedValue> valueInExistential(Layouts& layouts, Address address, Bytes container) {
  const Abi& abi = layouts.runtime().abi();
  const DynamicLayout held = TRY(layouts.ofMetadata(abi.strip(load<uint64_t>(container, 24))));
  return held.isInline ? PlacedValue{held.layout, address, {}}
                       : valueInBox(*held.layout, abi.strip(load<uint64_t>(container)));
}

// NSError's five words, the type, three words that cache its conformances, then the value.
Result<PlacedValue> valueInError(Layouts& layouts, Address error) {
  const Address type = TRY(layouts.runtime().pointer(error + 40, "the error"));
  const Layout* layout = TRY(layouts.ofMetadata(type)).layout;
  return PlacedValue{layout, error + alignUp(72, layout->alignment), {}};
}

bool Contexts::isContextMetadata(Address metadata) const {
  const uint64_t kind = layouts_.runtime().word(metadata, "").valueOr(0);
  return kind == ContextMetadata || kind == BoxMetadata;
}

Result<const Captures*> Contexts::capturesOf(Address context, Address metadata) {
  const auto known = byMetadata_.find(metadata);
  const Result<Captures>* captures = known != byMetadata_.end() ? &known->second : &last_;
  if (known == byMetadata_.end()) {
    bool isShared = true;
    last_ = read(context, metadata, isShared);
    if (isShared) byMetadata_.emplace(metadata, last_);
  }
  return *captures ? Result<const Captures*>(&**captures) : captures->failure();
}

// Where a generic parameter's type is to be had: Bn is a word after the header, Rn the class of a capture, Mn a
// captured metatype, and Gn..._ a generic argument of another source.
// NOLINTNEXTLINE(misc-no-recursion): each level takes two letters of a short path.
Type Contexts::source(std::string_view& path, Address context, const Captures& earlier) {
  const Fault unknown = Fault::unsupported(context, kContext, "does not say what its generic parameters are");
  if (path.size() < 2 || path.size() > 64) return unknown;
  const char code = path[0];
  const size_t end = std::min(path.find_first_not_of("0123456789", 1), path.size());
  const uint64_t index = parseDigits(path.substr(1, end - 1)).value_or(UINT32_MAX);
  path.remove_prefix(end);
  Types& types = layouts_.types();
  if (code == 'B') return types.ofMetadata(TRY(types.pointer(context + kHeaderSize + (8 * index))));
  if (code == 'G') {
    const Nodes arguments = argumentsOf(*TRY(source(path, context, earlier)));
    return index < arguments.size() ? Type(arguments[index]) : unknown;
  }
  if ((code != 'R' && code != 'M') || index >= earlier.members.size()) return unknown;
  const Address captured = TRY(types.pointer(context + earlier.members[index].offset));
  if (code == 'M') return types.ofMetadata(captured);
  return types.ofMetadata(decodeIsa(types.abi().isa, TRY(layouts_.runtime().word(captured, kContext))).classAddress);
}

// A box's metadata has the value's offset and type. A context's leads to three counts (captures, sources and
// bindings), the captures' types, then pairs of a parameter and its source.
Result<Captures> Contexts::read(Address context, Address metadata, bool& isShared) {
  const Runtime& runtime = layouts_.runtime();
  Types& types = layouts_.types();
  const Record header = TRY(runtime.record(metadata, 24, kContext));
  const Address described = runtime.abi().strip(header.word(16));
  if (header.word(0) == BoxMetadata) {
    const Layout* layout = TRY(layouts_.ofMetadata(described)).layout;
    return Captures{{{"", header.u32(8), layout}}, header.u32(8) + layout->size};
  }
  if (header.word(0) != ContextMetadata || !described)
    return Fault::unsupported(context, kContext, "does not describe what it holds");
  const Record counts = TRY(runtime.record(described, 12, kContext));
  if (counts.u32(0) > kMostCaptures || std::max(counts.u32(4), counts.u32(8)) > kMostSources)
    return Fault::corrupt(described, kContext, "has an impossible count");
  const Address sources = described + 12 + (uint64_t{4} * counts.u32(0));
  Captures captures{{}, kHeaderSize + (8 * counts.u32(8))};
  for (Address link = described + 12; link < sources; link = link + 4) {
    const Node* type = TRY(types.linkedFrom(link));
    // Most captures are references, whatever the parameters are.
    for (uint64_t index = 0; index < counts.u32(4) && !layouts_.of(type); ++index) {
      isShared = false;
      const Address pair = sources + (8 * index);
      std::string_view path = TRY(textLinkedFrom(runtime.process(), pair + 4));
      if (const Type argument = source(path, context, captures))
        type = types.forest().substitute(type, {TRY(types.linkedFrom(pair))}, {*argument});
    }
    const Layout* layout = TRY(layouts_.of(type));
    const auto offset =
        static_cast<uint32_t>(layout->size == 0 ? captures.size : alignUp(captures.size, layout->alignment));
    captures.members.push_back({"", offset, layout});
    captures.size = offset + layout->size;
  }
  return captures;
}

std::string closureName(const Runtime& runtime, Address code) {
  constexpr std::string_view kForwarder = "partial apply for ";
  const Symbol symbol = runtime.symbols().containing(code);
  const std::string name = symbol.start == code ? readableSymbol(symbol.name) : "";
  if (name.empty()) return "closure at " + (symbol.place().empty() ? code.text() : symbol.place());
  return name.substr(name.starts_with(kForwarder) ? kForwarder.size() : 0);
}

std::optional<Items::Kind> Items::kindOf(const Node& type) {
  static constexpr auto kKinds = std::to_array<std::pair<std::string_view, Kind>>({
      {"_ContiguousArrayStorage", Kind::Array},
      {"_DictionaryStorage", Kind::Dictionary},
      {"_SetStorage", Kind::Set},
      {"Array", Kind::Array},
      {"ContiguousArray", Kind::Array},
      {"Dictionary", Kind::Dictionary},
      {"Set", Kind::Set},
  });
  for (const auto& [name, kind] : kKinds) {
    if (type.isStandard(name) && type.ownArguments().size() == (kind == Kind::Dictionary ? 2 : 1)) return kind;
  }
  return std::nullopt;
}

// Each has its count at +16 and its capacity after that. An array's capacity is doubled.
Result<uint64_t> Items::countIn(const Runtime& runtime, Address buffer) {
  const Record header = TRY(runtime.record(buffer + kHeaderSize, 16, kBuffer));
  if (header.word(0) > header.word(8) || header.word(0) > kMostItems)
    return Fault::corrupt(buffer, kBuffer, "has an impossible count");
  return header.word(0);
}

// array:       +32 the elements
// set:         +32 log2 of the buckets  +48 a pointer to the elements  +56 a bit for each bucket
// dictionary:  the same, with a pointer to the values before the bits
Result<Items> Items::read(Layouts& layouts, Address buffer, const Node& type) {
  const Runtime& runtime = layouts.runtime();
  const auto kind = kindOf(type);
  if (!kind) return Fault::unsupported(buffer, kBuffer, "has elements of a type that is not recorded");
  Items items;
  items.count = TRY(countIn(runtime, buffer));
  items.key = TRY(layouts.of(type.children[1]));
  const uint64_t capacity = TRY(runtime.word(buffer + 24, kBuffer)) / 2;
  if (kind == Kind::Array) {
    items.slots = items.count;
    items.keys = buffer + alignUp(32, items.key->alignment);
    items.end = items.keyAt(std::clamp(capacity, items.count, kMostItems));
    return items;
  }
  const Record header = TRY(runtime.record(buffer, 64, kBuffer));
  items.slots = uint64_t{1} << std::min(header.u16(32) & 0xff, 63);
  if (items.slots < items.count || items.slots > kMostItems)
    return Fault::corrupt(buffer, kBuffer, "has an impossible count");
  items.keys = runtime.abi().strip(header.word(48));
  if (kind == Kind::Dictionary) {
    items.value = TRY(layouts.of(type.children[2]));
    items.values = runtime.abi().strip(header.word(56));
  }
  items.end = items.value != nullptr ? items.valueAt(items.slots) : items.keyAt(items.slots);
  items.occupied = TRY(runtime.process().bytes(buffer + (kind == Kind::Set ? 56 : 64), (items.slots + 7) / 8, kBuffer));
  return items;
}

bool isBridged(const Abi& abi, uint64_t word) { return isTagged(abi.tags, word) || BitField{62, 1}.isSet(word); }

// Text that follows no header belongs to an object that has its address at +24.
Result<std::string> StringWords::text(const Runtime& runtime, uint64_t offset, uint64_t size) const {
  constexpr const char* kString = "the string";
  if (isSmall()) return std::string(std::bit_cast<std::array<char, 16>>(*this).data() + offset, size);
  const Address address = runtime.abi().strip(object());
  const Address start = BitField{60, 1}.isSet(first) ? address + 32 : TRY(runtime.pointer(address + 24, kString));
  return std::string(asText(TRY(runtime.process().bytes(start + offset, size, kString))));
}

}  // namespace objc_isa::swift
