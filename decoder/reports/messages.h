// The words in which the kernel, libobjc and CoreFoundation say why a process died.
#pragma once

#include "decoder/reports/record.h"

namespace objc_isa::crash {

// The first that `text` holds. Only a whole phrase counts, since prose round a report may name any of them.
std::optional<FatalMessage> findFatalMessage(std::string_view text);

// The kind of exception and the fault address, from a report's "Exception" lines or LLDB's stop reason.
void readException(std::string_view text, CrashRecord& record);

// The same from the thread's exception state, unless the record has them. A report's copy can be stale.
void readExceptionState(CrashRecord& record);

}  // namespace objc_isa::crash
