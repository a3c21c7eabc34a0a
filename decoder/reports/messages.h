// The words in which the kernel, libobjc, CoreFoundation and Swift say why a process died.
#pragma once

#include "decoder/reports/record.h"

namespace objc_isa::crash {

// HIServices parks a thread in a function of this name.
constexpr std::string_view kSwallowedExceptionSymbol = "SOME_OTHER_THREAD_SWALLOWED_AT_LEAST_ONE_EXCEPTION";

// The first that names a receiver or a class, or else Swift's. Only a whole phrase counts, since prose round a report
// may name any.
std::optional<FatalMessage> findFatalMessage(std::string_view text);

// All that abort messages and the console say. It fills in only what the record still lacks.
void readMessages(std::string_view text, CrashRecord& record);
void readUncaughtException(std::string_view name, std::string_view reason, CrashRecord& record);

void readMachException(const MachException& codes, CrashRecord& record);

// A fault address that stands apart from the exception's name, as in "Crash address: 0x10".
std::optional<uint64_t> faultAddressInWords(std::string_view text);

// The kind of exception and the fault address, from a report's "Exception" lines or LLDB's stop reason.
void readException(std::string_view text, CrashRecord& record);

// The same from the thread's exception state, unless the record has them. A report's copy can be stale.
void readExceptionState(CrashRecord& record);

}  // namespace objc_isa::crash
