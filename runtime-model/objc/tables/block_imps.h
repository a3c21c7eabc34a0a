// The IMPs that imp_implementationWithBlock makes. Each is a trampoline, in no image, that calls the block whose
// address lies two pages below it, or three for a method that returns a struct in memory.
#pragma once

#include "runtime-model/objc/runtime.h"
#include "runtime-model/symbols/symbols.h"

namespace objc_isa {

struct BlockImp {
  Address imp;
  Address slot;
  Address block;
  Address code;
};

std::optional<BlockImp> blockImpAt(const Runtime& runtime, Address imp);
// `imp` has what the symbolizer says of an IMP. For a block's, this is the block's function instead.
Symbol codeBehindImp(const Runtime& runtime, const Symbol& imp);

// Empty without libobjc's local symbols.
std::vector<BlockImp> allBlockImps(const Runtime& runtime);

}  // namespace objc_isa
