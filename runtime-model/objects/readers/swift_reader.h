// Swift's boxes and closures' contexts have no class, and so no reader.
#pragma once

#include "runtime-model/objects/readers/object_reader.h"

namespace objc_isa {

Fields fieldsOfContext(const Runtime& runtime, Address context, Address metadata);
RetainCount swiftRetainCount(const Runtime& runtime, Address object);

}  // namespace objc_isa
