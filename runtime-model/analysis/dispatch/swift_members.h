// Why a selector that names a member of a Swift class finds no method.
#pragma once

#include "runtime-model/objc/class.h"

namespace objc_isa {

// One sentence. Absent unless the class is Swift's.
std::optional<std::string> whyHiddenFromObjc(const Class& cls, std::string_view selector);

}  // namespace objc_isa
