// What a word is, taken as a pointer to an object.
#pragma once

#include "decoder/objc/foundation_payload.h"
#include "runtime-model/objc/class.h"
#include "runtime-model/objects/liveness.h"

namespace objc_isa {

// Context: one of Swift's boxes, or what a closure captured.
enum class ObjectKind : uint8_t { Instance, Class, Metaclass, Tagged, Nil, Freed, Invalid, Unknown, Context };

struct Identity {
  ObjectKind kind = ObjectKind::Unknown;
  uint64_t word = 0;
  Address address;     // Without the bits that the CPU ignores.
  std::string reason;  // Why it is freed, invalid or unknown, or what is unknown about it.

  Allocation allocation;
  std::optional<Isa> isa;
  std::optional<TaggedPointer> tagged;
  std::optional<FoundationValue> value;
  // Where objc_msgSend would start: object_getClass. The address can be known when the class is not.
  Address classAddress;
  std::optional<Class> cls;
  bool isDeinited = false;  // It counts as freed, but Swift's deinit may still be running.
  // The object itself, if it is a class or a metaclass.
  std::optional<Class> self;
};

// Where only a label is wanted, an instance's class may be as it was compiled, which spares a device two trips.
enum class Purpose : bool { Anything, Label };

Identity identify(const Runtime& runtime, uint64_t word, Purpose purpose = Purpose::Anything);
// Stands for any instance of a class, where the user has none at hand.
Identity anyInstanceOf(const Class& cls);

// "an instance of Son", "the metaclass of Son", "nil".
std::string describe(const Identity& identity);

}  // namespace objc_isa
