// Methods that no longer run what their class was compiled with, and objects that changed class.
#pragma once

#include "runtime-model/analysis/dispatch/method_search.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {

struct Swizzle {
  enum class Kind : uint8_t { Replaced, Exchanged, Added, Shadowed };

  Kind kind = Kind::Replaced;
  Implementation method;  // The one that now runs.
  // What it had been, or what it overrides. Absent if that cannot be recovered, or if there was nothing.
  std::optional<Address> original;
  std::string_view exchangedWith;
  std::string_view basis;  // How this is known.
  // NOLINTBEGIN(readability-redundant-member-init): they are filled in last.
  std::string name = {};
  Symbol code = {};  // For a block's IMP, the block's function.
  Symbol originalCode = {};
  // NOLINTEND(readability-redundant-member-init)
};

struct SwappedObject {
  Address address;
  ClassRef cls;
  ClassRef original;
  bool isKvo = false;
  // It is KVO's, or its class overrides `class`. Otherwise it may have been made as it is.
  bool isDisguised = false;
};

struct Swizzles {
  std::vector<Swizzle> methods;
  std::vector<SwappedObject> objects;
  uint64_t classesChecked = 0;
  bool isComplete = true;  // Otherwise `methods` may lack some, and a note says why.
  std::vector<std::string> notes;
};

// With `isWantedSelector`, which may be empty, objects are not looked for.
Swizzles findSwizzles(const Runtime& runtime, const std::function<bool(std::string_view)>& isWantedClass,
                      const std::function<bool(std::string_view)>& isWantedSelector);

}  // namespace objc_isa
