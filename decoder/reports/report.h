// Crash reports: Apple's JSON and text forms, those of other reporters, and whatever part of one has been pasted.
#pragma once

#include "decoder/reports/record.h"
#include "decoder/support/bytes.h"
#include "decoder/support/result.h"

namespace objc_isa::crash {

constexpr size_t kLargestReport = size_t{16} << 20;

// Every report in the text, at least one. An error's message goes on from the file's name.
OrError<std::vector<CrashRecord>> parseReports(std::string_view bytes);

// Quick for a file of any size or kind.
bool isReport(Bytes bytes);

}  // namespace objc_isa::crash
