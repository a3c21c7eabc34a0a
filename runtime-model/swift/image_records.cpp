#include "runtime-model/swift/image_records.h"

namespace objc_isa::swift {
namespace {

constexpr const char* kRecords = "Swift's reflection records";
constexpr uint32_t kLargestMask = 1U << 14;

}  // namespace

// Each record starts with a link to its type's mangling. Nil if that type has no descriptor.
Result<Address> ImageRecords::subjectOf(Address record) {
  const Address mangling = TRY(relativeAt(types_.process(), record));
  if (TRY(types_.process().read<uint8_t>(mangling, kRecords)) == SymbolicReference::Direct)
    return relativeAt(types_.process(), mangling + 1);
  const Node* type = types_.linkedFrom(record).valueOr(nullptr);
  const auto descriptor = type != nullptr ? types_.descriptorOf(*type) : Fault();
  return descriptor ? descriptor->address() : Address();
}

Result<void> ImageRecords::index(Indexed& indexed, Address descriptor,
                                 Result<void> (ImageRecords::*read)(const Image&)) {
  const Image* image = types_.process().imageContaining(descriptor);
  if (image == nullptr) return Fault::corrupt(descriptor, "a Swift descriptor", "is in no image");
  const auto known = indexed.find(image);
  return known != indexed.end() ? known->second : indexed.emplace(image, (this->*read)(*image)).first->second;
}

// type, size, u16 alignment and u16 flags, stride, extra inhabitants
Result<void> ImageRecords::indexFixedLayouts(const Image& image) {
  const Range section = TRY(image.section("__swift5_builtin"));
  const Record records(TRY(types_.process().bytes(section.start, section.size, kRecords)), 8);
  for (uint64_t at = 0; at + 20 <= section.size; at += 20) {
    if (!std::has_single_bit(records.u16(at + 8))) continue;
    fixedLayouts_[TRY(subjectOf(section.start + at))] = {
        records.u32(at + 4), records.u16(at + 8), records.u32(at + 16), {}};
  }
  return indexSpareMasks(image);
}

// type, u16 flags and u16 count of the words from here; then, if it has a mask, u16 size, u16 offset and its bytes
Result<void> ImageRecords::indexSpareMasks(const Image& image) {
  const Range section = TRY(image.section("__swift5_mpenum"));
  const Bytes bytes = TRY(types_.process().bytes(section.start, section.size, kRecords));
  const Record records(bytes, 8);
  for (uint64_t at = 0; at + 8 <= section.size; at += 4 + (uint64_t{4} * records.u16(at + 6))) {
    const auto fixed = fixedLayouts_.find(TRY(subjectOf(section.start + at)));
    if (fixed == fixedLayouts_.end() || fixed->second.size > kLargestMask) continue;
    std::vector<uint8_t>& mask = fixed->second.spareMask.emplace();
    if ((records.u16(at + 4) & 1) == 0 || at + 12 > section.size) continue;
    mask.resize(std::min<size_t>(records.u16(at + 10), fixed->second.size));
    const Bytes set = clamp(bytes, at + 12, std::min<size_t>(records.u16(at + 8), fixed->second.size));
    mask.insert(mask.end(), set.begin(), set.end());
  }
  return {};
}

// type, protocol, count, record size; then records of name and type
Result<void> ImageRecords::indexAssociatedTypes(const Image& image) {
  const Range section = TRY(image.section("__swift5_assocty"));
  const Record records(TRY(types_.process().bytes(section.start, section.size, kRecords)), 8);
  for (uint64_t at = 0; at + 16 <= section.size;) {
    const uint64_t size = std::min(uint64_t{8} * records.u32(at + 8), section.size - at - 16);
    associatedTypes_.emplace(TRY(subjectOf(section.start + at)), Range{section.start + at + 16, size});
    at += 16 + size;
  }
  return {};
}

Result<const FixedLayout*> ImageRecords::fixedLayoutOf(Address descriptor) {
  TRY(index(withFixedLayouts_, descriptor, &ImageRecords::indexFixedLayouts));
  const auto found = fixedLayouts_.find(descriptor);
  return found == fixedLayouts_.end() ? nullptr : &found->second;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by Forest::kMaxDepth.
Type ImageRecords::associatedType(const Node& member) {
  const Node* base = member.children[0];
  if (base->kind == Node::Kind::Member) base = TRY(associatedType(*base));
  const Address descriptor = TRY(types_.descriptorOf(*base)).address();
  TRY(index(withAssociatedTypes_, descriptor, &ImageRecords::indexAssociatedTypes));
  for (auto [entry, end] = associatedTypes_.equal_range(descriptor); entry != end; ++entry) {
    for (Address record = entry->second.start; record < entry->second.end(); record = record + 8) {
      if (TRY(textLinkedFrom(types_.process(), record)) != member.text) continue;
      if (const Node* type = TRY(types_.specialize(types_.linkedFrom(record + 4), *base))) return type;
    }
  }
  return Fault::unsupported(descriptor, "its type", "has an associated type that its image does not record");
}

}  // namespace objc_isa::swift
