// A context descriptor: what Swift's compiler records of a module, an extension, a protocol or a type.
// Its links are signed 32-bit distances, which are never signed pointers and need no fixups.
//
//   any:     +0 flags  +4 parent  +8 name
//   type:    +16 field records
//   enum:    +20 payload cases  +24 empty cases
//   class:   +20 superclass  +24 bounds  +28 size  +32 own members  +36 fields  +40 place of the field offsets
//   generic: cache and pattern (types only), 4 counts, a byte for each parameter, requirements
#pragma once

#include "decoder/objc/abi.h"
#include "runtime-model/process/process.h"

namespace objc_isa::swift {

// Nil where the distance is zero.
Result<Address> relativeAt(const Memory& memory, Address field);
Result<std::string_view> textLinkedFrom(const Memory& memory, Address field);

class Descriptor {
public:
  enum class Kind : uint8_t {
    Module = 0,
    Extension = 1,
    Anonymous = 2,
    Protocol = 3,
    Class = 16,
    Struct = 17,
    Enum = 18
  };

  static Result<Descriptor> read(const Memory& memory, Address address);

  Address address() const { return address_; }
  Kind kind() const { return static_cast<Kind>(flags_ & 0x1f); }
  bool isType() const { return kind() >= Kind::Class && kind() <= Kind::Enum; }
  bool isGeneric() const { return (flags_ & 0x80) != 0; }
  bool isClassBound() const { return !hasFlag(0); }  // Of a protocol.
  bool hasResilientSuperclass() const { return kind() == Kind::Class && hasFlag(13); }
  // A class whose metadata is made or finished on first use.
  bool isBuiltLate() const { return kind() == Kind::Class && (isGeneric() || ((flags_ >> 16) & 3) == 1); }

  Result<uint32_t> number(unsigned offset) const;
  Result<Address> link(unsigned offset) const { return relativeAt(*memory_, address_ + offset); }
  // As manglings have it, which for a type from C is its name in C.
  Result<std::string_view> name() const;
  // A byte for each, those of outer contexts included.
  Result<Bytes> genericParameters() const;
  // How far into a class's metadata, in bytes, its generic arguments and its fields' offsets lie.
  Result<int64_t> argumentsOffset(unsigned wordSize) const;
  Result<int64_t> fieldOffsetsOffset(unsigned wordSize) const;

private:
  Descriptor(const Memory& memory, Address address, uint32_t flags)
      : memory_(&memory), address_(address), flags_(flags) {}

  bool hasFlag(unsigned bit) const { return ((flags_ >> (16 + bit)) & 1) != 0; }

  const Memory* memory_;
  Address address_;
  uint32_t flags_;
};

// Nil for a class that Swift did not compile, such as the subclass that key-value observing makes of one.
Result<Address> descriptorOfClass(const Memory& memory, const Abi& abi, Address metadata);
// False for NSObject's descendants, which have no count word.
bool isCountedBySwift(const Memory& memory, const Abi& abi, Address metadata);

}  // namespace objc_isa::swift
