// How a value of a Swift type lies in memory, on 64-bit targets. A type that no code has used has no metadata to
// say so, so this follows the compiler's rules, and checks the result against any size that the compiler recorded.
#pragma once

#include <deque>

#include "runtime-model/objc/runtime.h"
#include "runtime-model/swift/image_records.h"

namespace objc_isa::swift {

struct Layout;

// A field, an element or a case.
struct Member {
  std::string_view name;
  uint32_t offset = 0;
  const Layout* layout = nullptr;  // Null for a case without a payload.
  const Node* boxed = nullptr;     // The payload of an indirect case.
};

// The bit patterns that are no value of a type, which enums around it use for their empty cases.
struct ExtraInhabitants {
  uint32_t count = 0;
  uint32_t offset = 0;            // Of the part that has them,
  const Layout* owner = nullptr;  // and that part.
  uint32_t taken = 0;             // By enums in between.
};

// Where an enum with payloads keeps its case. Bits are counted from the start of the value.
struct EnumTags {
  uint32_t payloadCases = 0;
  uint32_t payloadSize = 0;
  uint32_t tagBytes = 0;  // After the payload.
  uint32_t spareCount = 0;
  std::vector<uint32_t> tagBits, spareBits, valueBits;  // At most 32 of each.
};

struct Layout {
  enum class Form : uint8_t {
    Opaque,  // Its size is known, and nothing more.
    Signed,
    Unsigned,
    Bool,
    Real,
    Pointer,
    Code,
    Metatype,
    Object,  // Strong. Witness tables may follow it, as they may the next three.
    Weak,
    Unowned,
    Unmanaged,
    Native,  // Strong, to an object, a box or a closure's context.
    Error,
    Bridge,  // Strong, with flags in its spare bits.
    Collection,
    String,
    Closure,
    Existential,
    Record,
    Enum,
  };

  const Node* type = nullptr;
  Form form = Form::Opaque;
  uint32_t size = 0;  // Without the padding at its end, which a neighbour may use.
  uint32_t alignment = 1;
  bool isPlain = true;     // It cannot keep anything alive.
  bool isOwning = false;   // It has strong references.
  bool isLoadable = true;  // The compiler may hold it in registers, and so use its spare bits.
  ExtraInhabitants inhabitants;
  uint32_t inhabitantShift = 0;    // Of a pointer: the low bits that a tagged one uses.
  std::vector<uint8_t> spareMask;  // The bits that are always clear. Empty if there are none.
  std::vector<Member> members;
  EnumTags tags;
  const Layout* wrapped = nullptr;  // Of an Optional.

  uint32_t stride() const { return std::max<uint32_t>(1, static_cast<uint32_t>(alignUp(size, alignment))); }
};

// The index among the members. Absent if the bytes are no case.
std::optional<uint32_t> caseOf(const Layout& layout, Bytes value);
// The payload's bytes without the tag, copied to `scratch` if that takes a change.
Bytes payloadOf(const Layout& layout, Bytes value, std::vector<uint8_t>& scratch);

// The value in an existential, an error or a box, whose type is known only at run time.
struct DynamicLayout {
  const Layout* layout = nullptr;
  bool isInline = true;
};

class Layouts {
public:
  explicit Layouts(const Runtime& runtime);

  const Runtime& runtime() const { return runtime_; }
  Types& types() const { return types_; }
  // A weak variable that leads to a side table has this bit set.
  uint64_t weakMarker() const { return uint64_t{1} << reservedBits_; }

  Result<const Layout*> of(const Type& type);
  const Result<DynamicLayout>& ofMetadata(Address metadata);

private:
  using Form = Layout::Form;

  Result<Layout> build(const Node& type);
  Result<DynamicLayout> buildDynamic(Address metadata);
  Layout pointer(Form form, bool hasSpareBits, uint32_t tables = 0) const;
  Result<Layout> builtin(const Node& type) const;
  std::optional<Layout> standard(const Node& type) const;
  Result<Layout> existential(const Node& type);
  Result<Layout> referenceStorage(const Node& type);
  Result<Layout> record(std::span<const FieldRecord> fields);
  Result<Layout> nominal(const Node& type);
  Result<Layout> recorded(const Node& type, const Descriptor& descriptor);

  // enum_layout.cpp
  Result<Layout> optional(const Node& type);
  Result<Layout> enumeration(const Node& type, const Descriptor& descriptor);
  Result<Layout> multiPayload(Layout layout, const Descriptor& descriptor);

  const Runtime& runtime_;
  Types& types_;
  ImageRecords records_;
  uint32_t reservedBits_;
  uint64_t pointerSpareBits_;
  std::unordered_map<const Node*, Result<const Layout*>> byType_;
  std::unordered_map<Address, Result<DynamicLayout>> byMetadata_;
  std::deque<Layout> layouts_;
  uint64_t bytesKept_ = 0;
  unsigned depth_ = 0;
};

}  // namespace objc_isa::swift
