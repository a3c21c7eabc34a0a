#include "decoder/reports/report.h"

#include <span>

#include "decoder/reports/forms.h"
#include "decoder/reports/messages.h"

namespace objc_isa::crash {
namespace {

// Each costs a pass over the rest of the text.
constexpr unsigned kMaxUnwrappings = 8;

size_t findDocument(std::string_view text, size_t from) {
  for (size_t at = text.find('{', from); at != kNowhere; at = text.find('{', at + 1)) {
    if (Scanner(text.substr(at + 1)).take("\"")) return at;
  }
  return kNowhere;
}

// The digits before a cut would pass for a number.
std::string withoutLastDigits(std::string_view text) {
  text.remove_suffix(trailing(text, isBlank).size());
  return std::string(text.substr(0, text.size() - trailing(text, isDigit).size()));
}

size_t findJvmHeading(std::string_view text) {
  const auto frame = after(text, "Problematic frame:");
  return frame ? text.size() - frame->rest().size() : kNowhere;
}

bool hasStackHeading(std::string_view text) {
  return findCrashedHeading(text) != kNowhere || findJvmHeading(text) != kNowhere;
}

// The first text report ends where a label that stood before its stack comes again, or else another stack does.
size_t sizeOfFirstReport(std::string_view text, size_t (*findStackHeading)(std::string_view)) {
  size_t stack = findStackHeading(text);
  if (stack == kNowhere) return text.size();
  size_t next = 0;
  // Crashlytics says its heading twice.
  while ((next = findStackHeading(text.substr(stack))) != kNowhere &&
         readStack(Scanner(text.substr(stack, next))).empty())
    stack += next;
  const std::string_view head = text.substr(0, stack);
  const std::string_view tail = text.substr(stack, next);
  if (next == kNowhere && !has(tail, "Exception Type:")) return text.size();
  const size_t line = tail.rfind('\n');
  size_t end = next != kNowhere && line != kNowhere ? line : tail.size();
  for (const std::string_view label :
       {"Incident Identifier:", "Hardware Model:", "Code Type:", "OS Version:", "Exception Type:", "Operating system:",
        "Crash reason:", "A fatal error has", "Fatal Exception:"}) {
    if (has(head, label)) end = std::min(end, tail.find(label));
  }
  // An excerpt that is followed by the whole report is one report.
  return end == tail.size() || (!has(head, "Exception Type:") && has(tail, "Exception Type:")) ? text.size()
                                                                                               : stack + end;
}

void settleCpu(CrashRecord& record) {
  const bool hasArmRegisters = record.find("x0") != nullptr || record.find("esr") != nullptr;
  // Under Rosetta, these are the translator's.
  if (hasArmRegisters && record.cpu == Cpu::X86_64) record.registers.clear();
  if (hasArmRegisters && !record.cpu) record.cpu = Cpu::Arm64;
  if (record.find("rdi") != nullptr || record.find("rip") != nullptr) record.cpu = Cpu::X86_64;
  if (!record.cpu && record.find("r0") != nullptr) record.cpu = Cpu::Armv7;
  const Address pc = record.frames.empty() ? Address() : record.frames.front().address;
  if (!record.cpu && (record.isDevice || (kArm64SharedRegion.contains(pc) && pc.isAligned(4)))) record.cpu = Cpu::Arm64;
}

void settleFrames(CrashRecord& record) {
  for (auto* frames : {&record.frames, &record.exceptionFrames}) {
    for (Frame& frame : *frames) frame.symbol = withoutMangling(std::move(frame.symbol));
  }
  // Some reporters give the stack of the throw as the thread's own.
  const auto top = std::span(record.frames).first(std::min<size_t>(2, record.frames.size()));
  const bool isThrow =
      std::ranges::any_of(top, [](const Frame& frame) { return has(frame.symbol, "objc_exception_throw"); });
  if (isThrow && record.exceptionFrames.empty() && record.exception != Exception::BadAccess)
    record.exceptionFrames = record.frames;
}

bool hasAnyPart(const CrashRecord& record) {
  return record.exception != Exception::Unstated || !record.frames.empty() || record.fatal ||
         !record.exceptionFrames.empty() || record.isCutShort || !record.duplicates.empty() || record.isUncaught();
}

// JSON documents are taken out of the text, and what is left round them is read as text.
class ReportSplitter {
public:
  explicit ReportSplitter(std::string text) : text_(std::move(text)) {}

  std::vector<CrashRecord> run() {
    for (size_t at = 0; !isFull() && (at = findDocument(text_, searched_)) != kNowhere;) readDocumentAt(at);
    const std::string_view rest = std::string_view(text_).substr(done_);
    const std::string_view prose = prose_.empty() ? rest : prose_.append(rest);
    if (isAllJson()) return std::move(records_);
    if (!records_.empty() && (records_.back().frames.empty() || !hasStackHeading(prose))) {
      readTextReport(prose, records_.back());
    } else {
      addTextReport(addAllButLast(prose));
    }
    return std::move(records_);
  }

  bool isAllJson() const {
    return hasOnlyJson_ && searched_ != 0 && isPunctuation(std::string_view(text_).substr(searched_));
  }

private:
  static bool isPunctuation(std::string_view text) { return text.find_first_not_of("[], \t\n") == kNowhere; }
  bool isFull() const { return records_.size() > kMostReports; }

  void readDocumentAt(size_t at) {
    if (scratch_.empty()) scratch_ = withoutLastDigits(text_);
    const JsonDocument document(&scratch_[at]);
    if (!document.isWhole && at + document.size < scratch_.size() && readUnwrapped(at, document.size)) return;
    hasOnlyJson_ &= document.isWhole && isPunctuation(std::string_view(text_).substr(searched_, at - searched_));
    searched_ = at + std::max<size_t>(document.size, 1);
    if (Crashes crashes = readDocument(document)) add(std::move(*crashes), at);
  }

  // If the document is a report once its lines are joined, the rest of the text is taken as joined too.
  bool readUnwrapped(size_t at, size_t plainSize) {
    if (++unwrappings_ > kMaxUnwrappings) return false;
    std::string joined = unwrapJson(std::string_view(text_).substr(at));
    std::string scratch = withoutLastDigits(joined);
    const JsonDocument document(scratch.data());
    Crashes crashes = readDocument(document);
    const auto letters = [](std::string_view text) { return std::ranges::count_if(text, std::not_fn(isBlank)); };
    if (!crashes || crashes->empty() ||
        letters(std::string_view(joined).substr(0, document.size)) <=
            letters(std::string_view(text_).substr(at, plainSize)))
      return false;
    searched_ = document.size;
    add(std::move(*crashes), at);
    text_ = std::move(joined);
    scratch_ = std::move(scratch);
    hasOnlyJson_ = false;
    return true;
  }

  // The crash dialog gives one report in both forms, the text first.
  void add(std::vector<CrashRecord> crashes, size_t at) {
    prose_.append(text_, done_, at - done_);
    done_ = searched_;
    if (crashes.empty()) return;
    const std::string_view last = addAllButLast(prose_);
    if (isAnotherCrash(last, crashes.front())) {
      addTextReport(last);
    } else if (!isPunctuation(last)) {
      readTextReport(last, crashes.front());
    }
    prose_.clear();
    std::ranges::move(crashes, std::back_inserter(records_));
  }

  static bool isAnotherCrash(std::string_view text, const CrashRecord& record) {
    if (record.frames.empty() || has(text, "Full Report") || !hasStackHeading(text)) return false;
    CrashRecord other;
    readTextReport(text, other);
    return other.exception != record.exception || other.faultAddress != record.faultAddress ||
           (!other.frames.empty() && other.frames.front().symbol != record.frames.front().symbol);
  }

  std::string_view addAllButLast(std::string_view text) {
    const auto findHeading = findCrashedHeading(text) != kNowhere ? findCrashedHeading : findJvmHeading;
    for (size_t size = 0; !isFull() && (size = sizeOfFirstReport(text, findHeading)) < text.size();
         text.remove_prefix(size))
      addTextReport(text.substr(0, size));
    return text;
  }

  void addTextReport(std::string_view text) { readTextReport(text, records_.emplace_back()); }

  std::string text_;
  std::string scratch_;  // The copy that parsing overwrites.
  std::string prose_;
  size_t done_ = 0, searched_ = 0;
  unsigned unwrappings_ = 0;
  bool hasOnlyJson_ = true;
  std::vector<CrashRecord> records_;
};

}  // namespace

OrError<std::vector<CrashRecord>> parseReports(std::string_view bytes) {
  if (bytes.empty()) return Error::badInput("is empty");
  if (bytes.size() > kLargestReport)
    return Error::badInput("is not a core, and is over the {} MB that a crash report may have", kLargestReport >> 20);
  ReportSplitter splitter(cleanPaste(bytes));
  std::vector<CrashRecord> records = splitter.run();
  if (records.size() > kMostReports) return Error::badInput("has over {} reports; split it", kMostReports);
  for (CrashRecord& record : records) {
    settleFrames(record);
    settleCpu(record);
    readExceptionState(record);
  }
  std::erase_if(records, std::not_fn(hasAnyPart));
  if (!records.empty()) return records;
  if (splitter.isAllJson())
    return Error::badInput(
        "is JSON, but holds no crash in a form that we read: Apple's .ips, Sentry, KSCrash or MetricKit");
  return Error::badInput("is not a crash report: it has no exception, stack or runtime message");
}

}  // namespace objc_isa::crash
