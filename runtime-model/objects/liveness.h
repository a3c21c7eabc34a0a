// The one judge of whether memory is allocated: malloc's own records, and where they cannot tell, the marks that
// free() leaves.
#pragma once

#include "runtime-model/malloc/zones.h"
#include "runtime-model/objc/runtime.h"

namespace objc_isa {

struct Allocation : libmalloc::Block {
  // Where the state is unknown, why it is free by all appearances.
  const char* mark = nullptr;

  bool isFree() const { return state == State::Free || mark != nullptr; }
};

const libmalloc::Zones& zonesOf(const Runtime& runtime);

// A word that leads to a class is no mark, so a caller who has found one spares the search.
enum class Marks : bool { Ignored, Consulted };

Allocation blockAt(const Runtime& runtime, Address address, Marks marks = Marks::Consulted);

}  // namespace objc_isa
