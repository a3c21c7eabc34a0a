// The reader of each form of report, and what they share.
#pragma once

#include "decoder/reports/json_document.h"
#include "decoder/reports/record.h"

namespace objc_isa::crash {

// Each gives the crashes in a document, which may be none, or nothing if the document is of another kind.
using Crashes = std::optional<std::vector<CrashRecord>>;
Crashes readIps(Json document);
Crashes readSentryEvent(Json document);
Crashes readKsCrashReport(Json document);
Crashes readMetricKitPayload(Json document);

// It fills in only what the record still lacks.
void readTextReport(std::string_view text, CrashRecord& record);

// What KSCrash saw each register point to. Its text reports hold the same JSON.
void readNotableAddresses(Json addresses, CrashRecord& record);

// "ARM-64 (Native)", "X86-64", "arm64e".
std::optional<Cpu> cpuOfCodeType(std::string_view text);
// The register's name in a thread state, where a report has another.
std::string registerName(std::string_view reported);
bool isDeviceSystem(std::string_view name);
// Nothing for a bare name.
std::optional<bool> isSystemPath(std::string_view path);

inline std::string_view fileName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

}  // namespace objc_isa::crash
