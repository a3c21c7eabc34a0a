// A thread can be stopped while the runtime rewrites a class, when its lists, links and caches need not agree.
// Each answer is a clause such as "thread 2 is in the middle of class_addMethod", and is absent for a runtime at rest.
#pragma once

#include <optional>
#include <string>

#include "runtime-model/objc/lineage.h"

namespace objc_isa {

// From the runtime's lock and the threads' frames, which do not tell which class it is.
const std::optional<std::string>& midChange(const Runtime& runtime);
// That, or what the flags of these classes show.
std::optional<std::string> midChange(const Lineage& lineage);

}  // namespace objc_isa
