// Finds stacks in text.
#pragma once

#include "decoder/reports/record.h"
#include "decoder/reports/scanner.h"

namespace objc_isa::crash {

// Where the next heading of a crashed thread ends, or kNowhere.
size_t findCrashedHeading(std::string_view text);

// The stack under a heading. Numbered frames are read word by word, because a paste keeps neither columns nor lines.
std::vector<Frame> readStack(Scanner scanner);

// The frames and number of the thread that is marked as crashed, or else the first run of lines that are frames.
void readCrashedThread(std::string_view text, CrashRecord& record);

}  // namespace objc_isa::crash
