// Words that give away where they came from, without any memory to check them against.
#pragma once

#include "decoder/malloc/malloc_marks.h"
#include "decoder/reports/record.h"

namespace objc_isa::crash {

// Why no object can ever have been at this address.
std::optional<std::string> neverAnObject(const CrashRecord& record, uint64_t pointer);

// Whether the crash was on the value that objc_storeStrong leaves in a variable while it changes it.
bool isOnStoreMarker(const CrashRecord& record, std::optional<uint64_t> receiver);

// What in the record looks like damage and is not.
std::vector<std::string> harmlessSigns(const CrashRecord& record);

}  // namespace objc_isa::crash
