// Whether a method was swizzled, and what its IMP was before. The runtime records that for a small method. Of a
// pointer-based one memory keeps no trace, so the answer comes from the image's file, or failing that its symbols.
#pragma once

#include "runtime-model/analysis/dispatch/method_search.h"

namespace objc_isa {

struct CompiledImp {
  std::optional<bool> isChanged;    // Absent if nothing tells.
  std::optional<Address> original;  // Where the IMP was overwritten and can be recovered.
  std::string_view basis;
};

CompiledImp compiledImpOf(const Class& owner, const Implementation& method);
// "swizzled: runs -[Lamp dim] in Notes". Empty unless it is known to be.
std::string swizzleRemark(const Class& owner, const Implementation& method);
std::string whySwizzleIsUnknown(const Runtime& runtime, const Method& method);

// A root class's method that is not swizzled and hides no other of that class, given the `next` that a search finds.
// It is taken to do what NSObject's does.
bool isRootsOwn(const Class& owner, const Implementation& method, const Implementation* next);

// Its list is on the heap, and came from no compiler.
bool isAddedAtRunTime(const Process& process, const ListRef& list);

}  // namespace objc_isa
