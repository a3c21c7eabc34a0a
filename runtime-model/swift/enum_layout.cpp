// No payload:   the case's index.
// One payload:  empty cases take the payload's extra inhabitants, and when those run out a tag follows it.
// Several:      a tag, in the highest bits that every payload leaves spare or else after them. The empty cases share
//               the tags that follow the payloads', and have their index in the other bits.
#include <algorithm>

#include "runtime-model/swift/layout.h"

namespace objc_isa::swift {
namespace {

constexpr size_t kTagWidth = 32;
constexpr uint64_t kMostPayloadBytes = 1U << 22;

uint32_t bytesFor(uint64_t bits) { return bits == 0 ? 0 : std::bit_ceil(static_cast<uint32_t>((bits + 7) / 8)); }

uint32_t numberIn(Bytes value, uint64_t offset, uint64_t size) {
  uint32_t number = 0;
  const Bytes bytes = clamp(value, offset, std::min<uint64_t>(size, 4));
  if (!bytes.empty()) std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

uint64_t gather(Bytes value, std::span<const uint32_t> bits) {
  uint64_t number = 0;
  for (size_t index = 0; index < bits.size(); ++index)
    number |= uint64_t{(value[bits[index] / 8] >> (bits[index] % 8)) & 1U} << index;
  return number;
}

// How many tags it takes to count `cases` with that many other bits.
uint64_t tagsFor(uint64_t cases, uint64_t bits) {
  return bits >= kTagWidth ? std::min<uint64_t>(cases, 1) : (cases + lowBits(static_cast<unsigned>(bits))) >> bits;
}

void appendTag(Layout& layout, uint64_t bits) {
  layout.tags.tagBytes = bytesFor(bits);
  layout.size = layout.tags.payloadSize + layout.tags.tagBytes;
  layout.spareMask.resize(layout.tags.payloadSize);
  const uint64_t spare = ~lowBits(static_cast<unsigned>(bits));
  for (uint32_t byte = 0; byte < layout.tags.tagBytes; ++byte)
    layout.spareMask.push_back(static_cast<uint8_t>(spare >> (8 * byte)));
}

uint32_t inhabitantsLeft(uint64_t bits, uint64_t tags) {
  return bits >= kTagWidth ? INT32_MAX
                           : static_cast<uint32_t>(std::min<uint64_t>((uint64_t{1} << bits) - tags, INT32_MAX));
}

Layout withoutPayload(Layout layout) {
  const size_t cases = layout.members.size();
  appendTag(layout, cases == 0 ? 0 : std::bit_width(cases - 1));
  layout.alignment = std::max(layout.size, 1U);
  layout.inhabitants.count = layout.size == 0 ? 0 : inhabitantsLeft(uint64_t{8} * layout.size, cases);
  return layout;
}

Layout withOnePayload(Layout layout) {
  const Layout& payload = *layout.members[0].layout;
  const auto emptyCases = static_cast<uint32_t>(layout.members.size() - 1);
  const uint32_t taken = std::min(emptyCases, payload.inhabitants.count);
  appendTag(layout, std::bit_width(tagsFor(emptyCases - taken, uint64_t{8} * payload.size)));
  if (emptyCases == 0) layout.spareMask = payload.spareMask;
  layout.inhabitants = payload.inhabitants;
  layout.inhabitants.count -= taken;
  layout.inhabitants.taken += taken;
  return layout;
}

Layout withPayloads(Layout layout, Bytes spareMask) {
  EnumTags& tags = layout.tags;
  layout.spareMask.assign(spareMask.begin(), spareMask.end());
  layout.spareMask.resize(tags.payloadSize);
  std::vector<uint32_t> spare;
  for (uint32_t bit = 0; bit < 8 * tags.payloadSize; ++bit) {
    const bool isSpare = ((layout.spareMask[bit / 8] >> (bit % 8)) & 1) != 0;
    if (isSpare) spare.push_back(bit);
    if (!isSpare && tags.valueBits.size() < kTagWidth) tags.valueBits.push_back(bit);
  }
  const uint64_t count = tags.payloadCases + tagsFor(layout.members.size() - tags.payloadCases, tags.valueBits.size());
  const auto width = static_cast<size_t>(std::bit_width(count - 1));
  tags.spareCount = static_cast<uint32_t>(spare.size());
  tags.tagBits.assign(spare.end() - static_cast<ptrdiff_t>(std::min(width, spare.size())), spare.end());
  tags.spareBits.assign(spare.begin(), spare.begin() + static_cast<ptrdiff_t>(std::min(kTagWidth, spare.size())));
  for (const uint32_t bit : tags.tagBits) layout.spareMask[bit / 8] &= static_cast<uint8_t>(~(1U << (bit % 8)));
  appendTag(layout, width - tags.tagBits.size());
  layout.inhabitants.count = inhabitantsLeft(tags.spareCount + (uint64_t{8} * tags.tagBytes), count);
  return layout;
}

// They count down from all ones, with the bits that hold the tag taken as the lowest.
uint64_t unusedTagIndex(const EnumTags& tags, Bytes value) {
  uint64_t tag = gather(value, tags.spareBits);
  const size_t unused = tags.spareCount - tags.tagBits.size();
  if (unused < kTagWidth)
    tag = ((tag >> unused) | (tag << (tags.spareBits.size() - unused))) &
          lowBits(static_cast<unsigned>(tags.spareBits.size()));
  tag |= uint64_t{numberIn(value, tags.payloadSize, tags.tagBytes)} << tags.spareBits.size();
  return ~tag & lowBits(std::min<unsigned>(tags.spareCount + (8 * tags.tagBytes), kTagWidth));
}

// Not less than the count for a valid value.
uint64_t inhabitantIndex(const Layout& layout, Bytes value) {
  const Layout& owner = *layout.inhabitants.owner;
  const Bytes bytes = value.subspan(layout.inhabitants.offset);
  uint64_t index = 0;
  if (owner.form == Layout::Form::Bool) {
    index = bytes[0] - uint64_t{2};
  } else if (owner.form != Layout::Form::Enum) {
    const auto word = load<uint64_t>(bytes);
    index = (word & lowBits(owner.inhabitantShift)) != 0 ? UINT64_MAX : word >> owner.inhabitantShift;
  } else if (owner.tags.payloadCases == 0) {
    index = numberIn(bytes, 0, owner.size) - uint64_t{owner.members.size()};
  } else {
    index = unusedTagIndex(owner.tags, bytes);
  }
  return index - layout.inhabitants.taken;
}

uint64_t caseIndex(const Layout& layout, Bytes value) {
  const EnumTags& tags = layout.tags;
  const uint64_t trailing = numberIn(value, tags.payloadSize, tags.tagBytes);
  if (tags.payloadCases == 0) return trailing;
  if (tags.payloadCases > 1) {
    const uint64_t tag = gather(value, tags.tagBits) | (trailing << tags.tagBits.size());
    if (tag < tags.payloadCases) return tag;
    return tags.payloadCases + ((tag - tags.payloadCases) << tags.valueBits.size()) + gather(value, tags.valueBits);
  }
  const Layout& payload = *layout.members[0].layout;
  const uint64_t inhabitants = payload.inhabitants.count;
  if (trailing != 0)
    return 1 + inhabitants + ((trailing - 1) << (8 * std::min(payload.size, 4U))) + numberIn(value, 0, payload.size);
  const uint64_t index = inhabitants == 0 ? 0 : inhabitantIndex(payload, value);
  return index < inhabitants ? 1 + index : 0;
}

void addPayload(Layout& layout, const Layout& payload) {
  ++layout.tags.payloadCases;
  layout.tags.payloadSize = std::max(layout.tags.payloadSize, payload.size);
  layout.alignment = std::max(layout.alignment, payload.alignment);
  layout.isPlain &= payload.isPlain;
  layout.isOwning |= payload.isOwning;
  layout.isLoadable &= payload.isLoadable;
}

}  // namespace

std::optional<uint32_t> caseOf(const Layout& layout, Bytes value) {
  const uint64_t index = caseIndex(layout, value);
  return index < layout.members.size() ? std::optional(static_cast<uint32_t>(index)) : std::nullopt;
}

Bytes payloadOf(const Layout& layout, Bytes value, std::vector<uint8_t>& scratch) {
  if (gather(value, layout.tags.tagBits) == 0) return value;
  scratch.assign(value.begin(), value.begin() + layout.size);
  for (const uint32_t bit : layout.tags.tagBits) scratch[bit / 8] &= static_cast<uint8_t>(~(1U << (bit % 8)));
  return scratch;
}

// NOLINTBEGIN(misc-no-recursion): Layouts::of bounds the depth.
Result<Layout> Layouts::optional(const Node& type) {
  Layout layout;
  layout.form = Form::Enum;
  layout.wrapped = TRY(of(type.children[1]));
  layout.members = {{"some", 0, layout.wrapped}, {"nil"}};
  addPayload(layout, *layout.wrapped);
  return withOnePayload(std::move(layout));
}

Result<Layout> Layouts::enumeration(const Node& type, const Descriptor& descriptor) {
  const uint32_t payloadCases = TRY(descriptor.number(20)) & 0xffffff;
  const std::vector<FieldRecord> cases = TRY(types_.fieldsOf(type));
  if (cases.size() != uint64_t{payloadCases} + TRY(descriptor.number(24))) return recorded(type, descriptor);
  Layout layout;
  layout.form = Form::Enum;
  for (const FieldRecord& each : cases) {
    Member& member = layout.members.emplace_back(Member{each.name});
    if (layout.members.size() > payloadCases) continue;
    if (each.isIndirect) member.boxed = TRY(each.type);
    member.layout = TRY(of(each.isIndirect ? types_.forest().make(Node::Kind::Box) : each.type));
    addPayload(layout, *member.layout);
  }
  if (payloadCases == 0) return withoutPayload(std::move(layout));
  return payloadCases == 1 ? withOnePayload(std::move(layout)) : multiPayload(std::move(layout), descriptor);
}
// NOLINTEND(misc-no-recursion)

// Only a layout that was fixed at compile time uses spare bits, and not every one does. The compiler records its
// size and its count of extra inhabitants, which tell. Recent compilers no longer record the bits themselves.
Result<Layout> Layouts::multiPayload(Layout layout, const Descriptor& descriptor) {
  const FixedLayout* fixed = TRY(records_.fixedLayoutOf(descriptor.address()));
  if (fixed == nullptr) return withPayloads(std::move(layout), {});
  if (uint64_t{layout.tags.payloadCases} * layout.tags.payloadSize > kMostPayloadBytes)
    return Fault::unsupported(descriptor.address(), "its type", "is past the limits on layout");
  std::vector<uint8_t> common(layout.tags.payloadSize, 0xff);
  for (const Member& member : std::span(layout.members).first(layout.tags.payloadCases)) {
    const std::vector<uint8_t>& mask = member.layout->spareMask;
    for (size_t byte = 0; byte < member.layout->size; ++byte)
      common[byte] &= byte < mask.size() ? mask[byte] : uint8_t{0};
  }
  if (fixed->spareMask) common = *fixed->spareMask;
  for (const Bytes mask : {layout.isLoadable ? Bytes(common) : Bytes(), Bytes()}) {
    Layout tried = withPayloads(layout, mask);
    if (tried.size == fixed->size && tried.inhabitants.count == fixed->inhabitants) return tried;
  }
  return Fault::unsupported(descriptor.address(), "its type", "does not come to its recorded size");
}

}  // namespace objc_isa::swift
