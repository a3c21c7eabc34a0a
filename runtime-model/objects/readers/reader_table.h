#pragma once

#include "runtime-model/objects/readers/object_reader.h"

namespace objc_isa {

// Each is defined in the file of its name, and gives null for a class of another kind.
std::unique_ptr<ObjectReader> blockReaderFor(const Class& cls);
std::unique_ptr<ObjectReader> foundationReaderFor(const Class& cls);
std::unique_ptr<ObjectReader> ivarReaderFor(const Class& cls);
std::unique_ptr<ObjectReader> swiftReaderFor(const Class& cls);

// The first that takes a class reads its instances. The last takes any.
inline constexpr std::array kReaderTable{blockReaderFor, foundationReaderFor, swiftReaderFor, ivarReaderFor};

}  // namespace objc_isa
