// What an object holds. Each kind of object has one reader, and `object`, `refs`, `cycles`, `leaks` and `capture`
// know objects only through it. A reader does not judge whether the object is alive.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "decoder/objc/foundation_payload.h"
#include "decoder/objc/typed_value.h"
#include "runtime-model/objc/tables/retain_count.h"
#include "runtime-model/objects/readers/shape.h"

namespace objc_isa {

struct Reference {
  enum class Kind : uint8_t { Ivar, Element, Key, Value, Capture, BlockVariable, Association, Word };

  Kind kind = Kind::Ivar;
  Ownership ownership = Ownership::Strong;
  Address slot;
  uint64_t word = 0;
  // The offset of an ivar, a capture or a mere word, an element's or a pair's index, or an association's key.
  uint64_t position = 0;
  const char* name = nullptr;  // Of a member that no ivar declares.
  // The code of the innermost Swift closure through which it is held.
  Address closure{};  // NOLINT(readability-redundant-member-init): so that a list of members may leave it out.
};

// Between them, these must account for every way in which the object can keep another alive.
struct Holdings {
  std::vector<Reference> references;
  // Memory, inside the object or out, of which whatever is neither a reference nor opaque is stale.
  std::vector<Range> explained;
  // Memory that may hold references but could not be laid out. Any word of it may keep an object alive.
  std::vector<Range> opaque;
  uint64_t slotsRead = 0;       // Of a collection, empty buckets too.
  bool isKeptByKernel = false;  // The object itself is, with no pointer to it in memory.

  void clear() {
    references.clear();
    explained.clear();
    opaque.clear();
    slotsRead = 0;
    isKeptByKernel = false;
  }
};

// What can be said in a line.
struct Summary {
  std::optional<FoundationValue> value;  // A string's, a number's or a date's.
  std::optional<uint64_t> count;         // A collection's.
  Address code;                          // A block's.
};

struct Field {
  std::string_view name;
  ClassRef owner;
  std::string_view encoding;  // The runtime's.
  std::string declaredType;   // As source would spell it.
  uint32_t offset = 0;
  std::optional<TypedValue> value;     // Absent if its bytes cannot be read.
  std::optional<Ownership> ownership;  // Of a reference, or in Swift of any value that has one.
  std::string swiftType;               // With modules. Swift's fields have no encoding.
};

struct Fields {
  std::vector<Field> rows;
  std::vector<std::string> notes;
};

// Reads the instances of one class, as its ivars describe them. The reader of each other kind starts from this one.
class ObjectReader {
public:
  explicit ObjectReader(const Class& cls) : cls_(cls) {}
  ObjectReader(const ObjectReader&) = delete;
  ObjectReader& operator=(const ObjectReader&) = delete;
  virtual ~ObjectReader() = default;

  // "Node", "block in -[Feed load]"
  virtual std::string label(Address /*object*/) const { return cls_.ref().label(); }
  // Whether the ivars miss the point, as with a string, a collection or a block. Only such a reader explains memory.
  virtual bool hasContents() const { return false; }
  virtual Result<Summary> summary(Address /*object*/) const { return Summary(); }
  virtual Fields fields(Address object) const;
  // A collection adds its first `limit` items. After a Fault, what was added is true, and the rest of the
  // object is to be taken as opaque. This runs for every object of a heap, so it allocates nothing of its own.
  virtual Result<void> addHoldings(Address object, uint64_t limit, Holdings& holdings) const;
  // "next", "[3]", "capture at +32"
  virtual std::string nameOf(Address object, const Reference& reference) const;
  // `pointer` still has any memory tag, as the runtime's tables do.
  virtual RetainCount retainCount(uint64_t pointer, const Isa& isa) const;

  const Class& cls() const { return cls_; }
  const Runtime& runtime() const { return cls_.runtime(); }
  // Not read until it is needed, which spares a summary its round trips.
  const Shape& shape() const { return shape_ ? *shape_ : shape_.emplace(Shape::of(cls_)); }

private:
  Class cls_;
  mutable std::optional<Shape> shape_;
};

// Made once for each class, and kept for as long as the runtime.
const ObjectReader& readerFor(const Class& cls);
// Whether no reader knows more of it than its ivars, so that its label is its class's name and it has no summary.
bool isPlainClass(const Class& cls);

}  // namespace objc_isa
