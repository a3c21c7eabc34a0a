#include "decoder/reports/report.h"

#include "decoder/reports/messages.h"
#include "decoder/reports/paste.h"
#include "decoder/reports/scanner.h"

namespace objc_isa::crash {
namespace {

// An .ips file is two documents. The rest allows for JSON in the text round it.
constexpr unsigned kMaxDocuments = 8;

size_t findDocument(std::string_view text) {
  for (size_t at = text.find('{'); at != kNowhere; at = text.find('{', at + 1)) {
    if (Scanner(text.substr(at + 1)).take("\"")) return at;
  }
  return kNowhere;
}

void settleCpu(CrashRecord& record) {
  const bool hasArmRegisters = record.find("x0") != nullptr || record.find("esr") != nullptr;
  // Under Rosetta, these are the translator's.
  if (hasArmRegisters && record.cpu == Cpu::X86_64) record.registers.clear();
  if (hasArmRegisters && !record.cpu) record.cpu = Cpu::Arm64;
  if (record.find("rdi") != nullptr || record.find("rip") != nullptr) record.cpu = Cpu::X86_64;
  if (!record.cpu && record.isDevice) record.cpu = Cpu::Arm64;
}

// Where a second report starts in what follows a first, so that its parts are not taken for the first's.
size_t findAnotherReport(std::string_view rest) {
  return std::min({rest.find("Exception Type:"), rest.find("{\"app_name\""), rest.find("\"faultingThread\"")});
}

bool isBinary(std::string_view bytes) {
  const bool isUtf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  return !isUtf16 && bytes.substr(0, 64).find('\0') != kNowhere;
}

}  // namespace

std::optional<Cpu> cpuOfCodeType(std::string_view text) {
  if (text.starts_with("X86-64") || text.starts_with("x86_64")) return Cpu::X86_64;
  if (text.starts_with("ARM64_32") || text.starts_with("ARM-64_32")) return Cpu::Arm64_32;
  if (text.starts_with("ARM-64") || text.starts_with("ARM64") || text.starts_with("arm64")) return Cpu::Arm64;
  if (text == "ARM") return Cpu::Armv7;
  return text == "X86" ? std::optional(Cpu::I386) : std::nullopt;
}

std::string registerName(std::string_view reported) {
  if (reported == "cr2") return "faultvaddr";
  return std::string(reported == "trap" ? "trapno" : reported);
}

std::optional<CrashRecord> parseReport(std::string_view bytes) {
  if (bytes.size() > kLargestReport || isBinary(bytes)) return std::nullopt;
  const std::string clean = cleanPaste(bytes);
  CrashRecord record;
  std::string prose;
  std::string_view rest = clean;
  for (size_t count = 0, at = 0; count < kMaxDocuments && (at = findDocument(rest)) != kNowhere; ++count) {
    const size_t size = readJsonReport(rest.substr(at), record);
    prose.append(rest.substr(0, size == 0 ? at + 1 : at));
    rest.remove_prefix(at + std::max<size_t>(size, 1));
    if (record.thread) break;
  }
  const size_t firstEnds = record.thread ? 0 : rest.find("Crashed:", rest.find("Exception Type:"));
  const size_t another = firstEnds != kNowhere ? findAnotherReport(rest.substr(firstEnds)) : kNowhere;
  record.isFollowedByAnother = another != kNowhere;
  if (record.isFollowedByAnother) rest = rest.substr(0, firstEnds + another);
  readTextReport(prose.empty() ? rest : prose.append(rest), record);
  settleCpu(record);
  readExceptionState(record);
  const bool hasAnyPart = record.exception != Exception::Unstated || !record.frames.empty() || record.fatal ||
                          !record.exceptionFrames.empty() || record.isCutShort;
  return hasAnyPart ? std::optional(std::move(record)) : std::nullopt;
}

bool isReport(Bytes bytes) { return parseReport(asText(bytes)).has_value(); }

}  // namespace objc_isa::crash
