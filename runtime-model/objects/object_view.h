// Everything about one object. The side tables and associations are read only if its isa says to.
#pragma once

#include "decoder/objc/typed_value.h"
#include "runtime-model/objc/tables/associations.h"
#include "runtime-model/objects/contents.h"
#include "runtime-model/objects/identity.h"
#include "runtime-model/objects/shape.h"

namespace objc_isa {

constexpr uint64_t kShownElements = 100;

struct IvarValue {
  PlacedIvar placed;
  std::optional<TypedValue> value;     // Absent if its bytes cannot be read.
  std::optional<Ownership> ownership;  // Of an object.
};

// An absent list cannot be told from this target, and a note says why.
struct ObjectView {
  Identity identity;  // Its isa has what the side table adds.
  std::optional<std::vector<IvarValue>> ivars;
  std::optional<std::vector<Association>> associations;
  std::optional<std::vector<Address>> weakReferrers;
  std::optional<ObjectContents> contents;
  std::optional<ClassRef> standsFor;  // The class that a KVO subclass hides behind.
  std::vector<std::string> notes;
};

bool isKvoSubclass(std::string_view className);

// The object, then what it leads to within `depth` references, nearest first. At most `limit` in all.
std::vector<ObjectView> viewObjects(const Runtime& runtime, uint64_t word, uint64_t depth, size_t limit);

// "Son", "__NSCFString \"abc\"", "the class Son", "not an object". Empty for nil.
std::string summarize(const Runtime& runtime, uint64_t word);

}  // namespace objc_isa
