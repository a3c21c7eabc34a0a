// Crash reports: Apple's JSON and text forms, those of other reporters, and console or LLDB output.
#pragma once

#include "decoder/reports/record.h"
#include "decoder/support/bytes.h"

namespace objc_isa::crash {

constexpr size_t kLargestReport = size_t{16} << 20;

// Nothing if the text holds no part of a report. Of several reports, the first is read.
std::optional<CrashRecord> parseReport(std::string_view bytes);

// Quick for a file of any size or kind.
bool isReport(Bytes bytes);

// The two forms. Each fills in only what the record still lacks.
// This one gives the size of the document that `text` starts with, or 0 if it is none of a report's.
size_t readJsonReport(std::string_view text, CrashRecord& record);
void readTextReport(std::string_view text, CrashRecord& record);

// "ARM-64 (Native)", "X86-64".
std::optional<Cpu> cpuOfCodeType(std::string_view text);
// The register's name in a thread state, where a report has another.
std::string registerName(std::string_view reported);

}  // namespace objc_isa::crash
