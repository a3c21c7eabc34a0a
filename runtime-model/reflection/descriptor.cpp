#include "runtime-model/reflection/descriptor.h"

namespace objc_isa::swift {
namespace {

constexpr const char* kDescriptor = "a Swift descriptor";
constexpr unsigned kMaxParameters = 256;
constexpr uint64_t kIsStableSwiftClass = 2;

}  // namespace

Result<Address> relativeAt(const Memory& memory, Address field) {
  const auto distance = TRY(memory.read<int32_t>(field, kDescriptor));
  return distance == 0 ? Address() : field.offsetBy(distance);
}

Result<std::string_view> textLinkedFrom(const Memory& memory, Address field) {
  const Address text = TRY(relativeAt(memory, field));
  return text ? memory.string(text, kDescriptor) : std::string_view();
}

Result<Descriptor> Descriptor::read(const Memory& memory, Address address) {
  if (!address.isAligned(4)) return Fault::corrupt(address, kDescriptor, "is misaligned");
  return Descriptor(memory, address, TRY(memory.read<uint32_t>(address, kDescriptor)));
}

Result<uint32_t> Descriptor::number(unsigned offset) const {
  return memory_->read<uint32_t>(address_ + offset, kDescriptor);
}

// More strings may follow an imported type's name, of which the one that starts with N is its name in C.
Result<std::string_view> Descriptor::name() const {
  const Address address = TRY(link(8));
  const std::string_view name = TRY(memory_->string(address, kDescriptor));
  if (!isType() || !hasFlag(2)) return name;
  const std::string_view more = TRY(memory_->string(address + name.size() + 1, kDescriptor));
  return more.starts_with('N') ? more.substr(1) : name;
}

Result<Bytes> Descriptor::genericParameters() const {
  if (!isGeneric()) return Bytes();
  unsigned header = kind() == Kind::Extension ? 12 : 8;
  if (isType()) header = kind() == Kind::Class ? 52 : 36;
  const uint32_t count = TRY(number(header)) & 0xffff;
  if (count > kMaxParameters) return Fault::corrupt(address_, kDescriptor, "has too many generic parameters");
  return memory_->bytes(address_ + header + 8, count, kDescriptor);
}

// Where another library may change the superclass's size, the runtime records where this class's members start.
Result<int64_t> Descriptor::argumentsOffset(unsigned wordSize) const {
  if (!hasResilientSuperclass()) return (int64_t{TRY(number(28))} - TRY(number(32))) * wordSize;
  const Address bounds = TRY(link(24));
  return int64_t{TRY(memory_->read<int32_t>(bounds, kDescriptor))};
}

Result<int64_t> Descriptor::fieldOffsetsOffset(unsigned wordSize) const {
  return (int64_t{TRY(number(40))} * wordSize) + (hasResilientSuperclass() ? TRY(argumentsOffset(wordSize)) : 0);
}

// struct objc_class, then 24 bytes of flags and sizes, then the descriptor, which arm64e signs.
Result<Address> descriptorOfClass(const Memory& memory, const Abi& abi, Address metadata) {
  constexpr const char* kClass = "a Swift class";
  const Record header(TRY(memory.bytes(metadata, abi.words(5), kClass)), abi.wordSize);
  if ((header.wordAt(4) & kIsStableSwiftClass) == 0) return Address();
  return abi.strip(loadWord(TRY(memory.bytes(metadata + abi.words(5) + 24, abi.wordSize, kClass)), 0, abi.wordSize));
}

bool isCountedBySwift(const Memory& memory, const Abi& abi, Address metadata) {
  const auto bytes = memory.bytes(metadata + abi.words(4), abi.wordSize + 4, "");
  return bytes && (load<uint32_t>(*bytes) & kIsStableSwiftClass) != 0 &&
         (load<uint32_t>(*bytes, abi.wordSize) & 2) != 0;
}

}  // namespace objc_isa::swift
