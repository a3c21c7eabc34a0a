// Everything about one object, with each pointer in it already described. The side tables and associations are
// read only if its isa says to.
#pragma once

#include "runtime-model/objc/tables/associations.h"
#include "runtime-model/objects/identity.h"
#include "runtime-model/objects/readers/object_reader.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {

constexpr uint64_t kShownElements = 100;

// An item of a collection, a capture of a block, or an associated object.
struct HeldObject {
  std::string name;
  Address value;
  Ownership ownership = Ownership::Strong;
  std::string description;
};

struct ViewedAssociation {
  Association association;
  HeldObject held;  // Named by its key.
};

struct WeakVariable {
  Address slot;
  std::string name;  // Empty if it is not known whose it is.
};

// An absent list cannot be told from this target, and a note says why.
struct ObjectView {
  Identity identity;
  const Image* image = nullptr;  // Of its class.
  std::string_view zone;         // The name of its block's.
  std::string whyBlockIsUnknown;
  RetainCount count;
  Summary summary;
  Symbol code;
  std::vector<Field> fields;
  bool hasContents = false;
  std::optional<std::vector<HeldObject>> contents;
  std::optional<std::vector<ViewedAssociation>> associations;
  std::optional<std::vector<WeakVariable>> weakReferrers;
  std::optional<std::vector<HeldObject>> observers;  // Of an object under key-value observing, named by key path.
  std::optional<ClassRef> standsFor;                 // The class that a KVO subclass hides behind.
  std::vector<uint64_t> held;                        // Every object that it refers to.
  std::vector<std::string> notes;
};

bool isKvoSubclass(std::string_view className);
// For a zombie's class, the name of the class that its instances had.
std::optional<std::string_view> classBeforeZombie(std::string_view className);

// To describe an object or a C string is to read it, and it may have been freed.
enum class Pointees : bool { Unread, Described };

ObjectView viewObject(const Runtime& runtime, uint64_t word, Pointees pointees = Pointees::Described);

// The object, then what it leads to within `depth` references, nearest first. At most `limit` in all.
std::vector<ObjectView> viewObjects(const Runtime& runtime, uint64_t word, uint64_t depth, size_t limit);

// "Son", "block in -[Feed load]", "a freed object"
std::string labelOf(const Identity& object);

// "Son", "__NSCFString \"abc\"", "the class Son", "not an object". Empty for nil.
std::string summarize(const Runtime& runtime, uint64_t word);

}  // namespace objc_isa
