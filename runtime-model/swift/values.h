// A Swift value, taken apart for showing. Optionals and existentials give what they hold. A part that cannot be read
// is opaque, with the reason for its description, and costs no other.
#pragma once

#include "decoder/objc/typed_value.h"
#include "runtime-model/swift/storage.h"

namespace objc_isa::swift {

// A collection gives its first `items`.
TypedValue readValue(const Runtime& runtime, const Layout& layout, Address address, uint64_t items = 8);
TypedValue readItems(const Runtime& runtime, const Node& type, Address buffer, uint64_t items);
TypedValue unknownValue(const Runtime& runtime, Range range, const Fault& fault);

}  // namespace objc_isa::swift
