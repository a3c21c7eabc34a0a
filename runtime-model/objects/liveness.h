// The one judge of whether memory is allocated.
#pragma once

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

struct Allocation {
  // Why it is free by all appearances: what free() has left in its first word.
  const char* mark = nullptr;

  bool isFree() const { return mark != nullptr; }
};

// A word that leads to a class is no mark, so a caller who has found one spares the search.
enum class Marks : bool { Ignored, Consulted };

Allocation blockAt(const Runtime& runtime, Address address, Marks marks = Marks::Consulted);

}  // namespace objc_isa
