#pragma once

#include "runtime-model/objects/readers/object_reader.h"

namespace objc_isa {

// Each is defined in the file of its name, and gives null for a class of another kind.
std::unique_ptr<ObjectReader> blockReaderFor(const Class& cls);
std::unique_ptr<ObjectReader> foundationReaderFor(const Class& cls);
std::unique_ptr<ObjectReader> swiftReaderFor(const Class& cls);

// The first that takes a class reads its instances. Swift's comes before Foundation's,
// which would claim Swift's errors and its subclasses of Foundation's classes, and see none of their fields.
inline constexpr std::array kReaderTable{blockReaderFor, swiftReaderFor, foundationReaderFor};

}  // namespace objc_isa
