// The readers of each form of report, and what they share.
#pragma once

#include "decoder/reports/json_document.h"
#include "decoder/reports/record.h"
#include "decoder/reports/scanner.h"

namespace objc_isa::crash {

// Undoes what editors, mail and chat do. It gives UTF-8 with plain spaces and line feeds, no colours, no quote marks in
// the margin, and cut lines joined again; or nothing, for a file that is not text.
std::string cleanPaste(std::string_view bytes);
// JSON allows no line break inside a string or a number, so a wrapped document is put on one line.
std::string unwrapJson(std::string_view text);

// The crashes in a document, which may be none, or nothing if the document is of another kind.
using Crashes = std::optional<std::vector<CrashRecord>>;
Crashes readDocument(const JsonDocument& document);
// What KSCrash saw each register point to. Its text reports hold the same JSON.
void readNotableAddresses(Json addresses, CrashRecord& record);

// It fills in only what the record still lacks.
void readTextReport(std::string_view text, CrashRecord& record);
// Where the next heading of a crashed thread ends, or kNowhere.
size_t findCrashedHeading(std::string_view text);
// The stack under a heading. Numbered frames are read word by word, because a paste keeps neither columns nor lines.
std::vector<Frame> readStack(Scanner scanner);
// The frames and number of the thread that is marked as crashed, or else the first run of lines that are frames.
void readCrashedThread(std::string_view text, CrashRecord& record);

struct WrittenFrame {
  Frame frame;
  bool hasLibrary = false;  // The image is marked as one: a path, a .dylib, or a name before ` or !.
};

// From its words, without its number.
WrittenFrame readFrame(std::vector<std::string_view> words);

// "ARM-64 (Native)", "X86-64", "arm64e".
std::optional<Cpu> cpuOfCodeType(std::string_view text);
// The register's name in a thread state, where a report has another.
std::string registerName(std::string_view reported);
bool isDeviceSystem(std::string_view name);
// Nothing for a bare name, or where the part that would tell was left out.
std::optional<bool> isSystemPath(std::string_view path);
// "Feed.swift:42". Empty for line 0, which is code that the compiler made.
std::string sourceLine(std::string_view path, uint64_t line);

inline std::string_view fileName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace objc_isa::crash
