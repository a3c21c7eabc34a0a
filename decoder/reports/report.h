// Crash reports: Apple's JSON and text forms, those of other reporters, and whatever part of one has been pasted.
#pragma once

#include "decoder/reports/record.h"
#include "decoder/support/result.h"

namespace objc_isa::crash {

constexpr size_t kLargestReport = size_t{16} << 20;

// Every report in the text, at least one. An error's message goes on from the file's name.
// It is quick to refuse a file of any size or kind.
OrError<std::vector<CrashRecord>> parseReports(std::string_view bytes);

}  // namespace objc_isa::crash
