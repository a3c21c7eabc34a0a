#include "runtime-model/reflection/late_classes.h"

#include <algorithm>

namespace objc_isa::swift {
namespace {

constexpr const char* kPattern = "a Swift class's pattern";
constexpr uint32_t kMaxInstantiations = 1U << 16;
constexpr unsigned kWordsInCacheEntry = 12;

// The cache is a hash map: u32 readers, u32 count, and a pointer to a capacity and then the entries. What an entry
// holds before its metadata changes between releases, so that is known by pointing back to the descriptor.
Result<void> addInstantiations(Types& types, const Descriptor& descriptor, LateClass& cls) {
  const Abi& abi = types.abi();
  const Process& process = types.process();
  const Address cache = TRY(descriptor.link(44));
  const uint32_t count = cache ? process.read<uint32_t>(cache + 4, "").valueOr(0) : 0;
  if (count > kMaxInstantiations) return Fault::corrupt(cache, "a generic class's cache", "has an impossible count");
  const Address entries = count != 0 ? TRY(types.pointer(cache + 8)) : Address();
  for (uint32_t index = 0; index < count; ++index) {
    const Address entry = TRY(types.pointer(entries + abi.words(1 + index)));
    for (unsigned word = 0; word < kWordsInCacheEntry; ++word) {
      const Address metadata = types.pointer(entry + abi.words(word)).valueOr({});
      if (metadata.value() < kSmallestPage || !metadata.isAligned(abi.wordSize)) continue;
      if (descriptorOfClass(process, abi, metadata).valueOr({}) != cls.descriptor) continue;
      cls.built.push_back(metadata);
      break;
    }
  }
  return {};
}

// +24: three u16 places, in words, of the class_ro_t, the metaclass and its class_ro_t. +32: the words they are in.
Result<void> readGeneric(Types& types, const Descriptor& descriptor, LateClass& cls) {
  if (types.process().hasRun()) return addInstantiations(types, descriptor, cls);
  const Address pattern = TRY(descriptor.link(48));
  const Record record(TRY(types.process().bytes(pattern, 40, kPattern)), types.abi().wordSize);
  const Address words = TRY(relativeAt(types.process(), pattern + 32)) - types.abi().words(record.u16(36));
  cls.ro = words + types.abi().words(record.u16(24));
  cls.metaclassRo = words + types.abi().words(record.u16(28));
  return {};
}

// After the fixed part: a resilient superclass; cache, metadata or pattern, and function; methods; overrides; the stub.
Result<void> readSingleton(Types& types, const Descriptor& descriptor, LateClass& cls) {
  const Process& process = types.process();
  const unsigned start = descriptor.hasResilientSuperclass() ? 48 : 44;
  const Address built = process.hasRun() ? types.pointer(TRY(descriptor.link(start))).valueOr({}) : Address();
  if (built) cls.built.push_back(built);
  const Address source = TRY(descriptor.link(start + 4));
  if (!descriptor.hasResilientSuperclass()) {
    cls.metadata = source;
    return {};
  }
  cls.ro = TRY(relativeAt(process, source + 16));
  cls.metaclass = TRY(relativeAt(process, source + 20));
  const uint32_t flags = TRY(descriptor.number(0));
  unsigned end = start + 12;
  if ((flags >> 31) != 0) end += 8 + (8 * TRY(descriptor.number(end + 4)));
  if (((flags >> 30) & 1) != 0) end += 4 + (12 * TRY(descriptor.number(end)));
  if ((TRY(descriptor.number(28)) & 1) != 0) cls.stub = TRY(descriptor.link(end));
  return {};
}

Result<void> addIfLate(Types& types, Address address, std::vector<LateClass>& classes) {
  const Descriptor descriptor = TRY(Descriptor::read(types.process(), address));
  if (!descriptor.isBuiltLate()) return {};
  LateClass& cls = classes.emplace_back();
  cls.descriptor = address;
  return descriptor.isGeneric() ? readGeneric(types, descriptor, cls) : readSingleton(types, descriptor, cls);
}

}  // namespace

Result<void> addLateClasses(Types& types, const Image& image, std::vector<LateClass>& classes) {
  const Range section = TRY(image.section("__swift5_types"));
  const Bytes links = TRY(types.process().bytes(section.start, section.size, "an image's list of Swift types"));
  Result<void> result;
  for (size_t offset = 0; offset + 4 <= links.size(); offset += 4) {
    const auto distance = load<int32_t>(links, offset);
    if (distance == 0 || distance % 4 != 0) continue;  // Low bits mark a type that another image declares.
    if (const auto added = addIfLate(types, (section.start + offset).offsetBy(distance), classes); !added)
      result = added;
  }
  return result;
}

}  // namespace objc_isa::swift
