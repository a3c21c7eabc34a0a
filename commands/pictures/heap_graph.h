// References between objects, as a picture.
#pragma once

#include "commands/pictures/deliver.h"
#include "runtime-model/analysis/heap/heap_link.h"

namespace objc_isa {

// Each holder and each reference is drawn once, and only a strong reference has a solid line. `subject` names the
// targets that hold nothing.
OrError<Status> deliverLinks(const Invocation& call, std::span<const HeapLink> links, std::string_view subject = {});

}  // namespace objc_isa
