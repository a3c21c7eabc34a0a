// The code that sends a selector, found without disassembling it.
#pragma once

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

struct Sender {
  enum class Through : uint8_t {
    Stub,       // A branch to a stub that supplies the selector.
    Reference,  // A load of the selector, which @selector() makes too.
  };

  Address address;
  Through through = Through::Stub;
};

// Ascending. The CPU must have an Architecture.
Result<std::vector<Sender>> findSenders(const Runtime& runtime, const Image& image, std::string_view selector);

// The selector that the stub at `address` passes on. Empty for any other code.
std::string_view selectorOfStub(const Runtime& runtime, Address address);

// Whether compilers turn most sends of it into calls to functions of the runtime.
bool isUsuallyInlined(std::string_view selector);

}  // namespace objc_isa
