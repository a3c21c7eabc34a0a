// The text forms. They are read word by word, because a paste keeps neither columns nor lines.
#include <span>

#include "decoder/reports/messages.h"
#include "decoder/reports/report.h"
#include "decoder/reports/scanner.h"

namespace objc_isa::crash {
namespace {

constexpr size_t kMaxWordsInFrame = 48;
constexpr size_t kExceptionLinesSize = 700;
constexpr size_t kRegisterLinesSize = 8192;
constexpr unsigned kMaxHeadingsTried = 64;

using Words = std::span<const std::string_view>;

std::string joined(Words words) { return fmt::to_string(fmt::join(words, " ")); }
bool isAddress(std::string_view word) { return word.starts_with("0x"); }

// image [address] symbol [+ offset]; image address base + offset; or LLDB's address image`symbol + offset.
Frame frameOf(Words words) {
  Frame frame;
  const auto address = std::ranges::find_if(words.first(std::min<size_t>(words.size(), 6)), isAddress);
  const auto at = static_cast<size_t>(address - words.begin());
  const bool hasAddress = at < std::min<size_t>(words.size(), 6);
  if (hasAddress) frame.address = Address(parseNumber(*address).value_or(0));
  const Words image = words.first(hasAddress ? at : 1);
  frame.image = joined(!image.empty() && image.back().starts_with("(slide") ? image.first(image.size() - 1) : image);

  const Words rest = words.subspan(hasAddress ? at + 1 : 1);
  const auto plus = static_cast<size_t>(std::ranges::find(rest, "+") - rest.begin());
  frame.symbol = joined(rest.first(plus));
  if (plus + 1 < rest.size()) frame.offset = parseNumber(rest[plus + 1]);
  if (const size_t tick = frame.symbol.find('`'); tick != kNowhere && frame.image.empty()) {
    frame.image = frame.symbol.substr(0, tick);
    frame.symbol.erase(0, tick + 1);
  }
  if (isAddress(frame.symbol) || frame.symbol == frame.image || frame.symbol == "<redacted>" ||
      frame.symbol.starts_with("(Missing") || frame.symbol == "???") {
    frame.symbol.clear();
    frame.offset.reset();
  }
  return frame;
}

// "3", "3:" or "#3:".
bool isFrameNumber(std::string_view word, size_t number) {
  if (word.starts_with('#')) word.remove_prefix(1);
  if (word.ends_with(':')) word.remove_suffix(1);
  return word.size() <= 2 && parseDigits(word) == number;
}

std::vector<Frame> readFrames(Scanner scanner) {
  std::vector<Frame> frames;
  std::vector<std::string_view> words;
  size_t number = 0;
  while (frames.size() < kMaxFrames) {
    const std::string_view word = scanner.word();
    // A word that runs into the end of the text may have been cut.
    const bool isLast = scanner.atEnd() || word == "Binary" || word == "Thread" || word.starts_with("```") ||
                        words.size() == kMaxWordsInFrame;
    const bool isNext = isFrameNumber(word, number) && (words.empty() || words.back() != "+");
    if (isLast || isNext) {
      if (scanner.atEnd() && !words.empty() && words.back() == "+") words.pop_back();
      if (number != 0 && !words.empty()) frames.push_back(frameOf(words));
      if (isLast) break;
      words.clear();
      ++number;
    } else if (word != "frame" && word != "*") {
      words.push_back(word);
    }
  }
  return frames;
}

void readCrashedThread(std::string_view text, CrashRecord& record) {
  Scanner scanner(text);
  for (unsigned tries = 0; tries < kMaxHeadingsTried; ++tries) {
    const auto before = scanner.seek("Crashed");
    if (!before) break;
    if (!scanner.take(":") && !scanner.rest().starts_with('\n')) continue;
    record.frames = readFrames(scanner);
    if (record.frames.empty()) continue;
    record.thread = parseDigits(trailing(trimmed(*before), isDigit));
    return;
  }
  if (const auto stop = after(text, "stop reason =")) record.frames = readFrames(*stop);
}

// "x0: 0x…", or LLDB's "x0 = 0x…".
void readRegisters(Scanner scanner, CrashRecord& record) {
  scanner = Scanner(
      scanner.within(kRegisterLinesSize).seek("Binary Images").value_or(scanner.within(kRegisterLinesSize).rest()));
  if (auto trap = after(scanner.rest(), "Trap Number:")) {
    if (const auto number = trap->decimal(); number && !trap->atEnd()) record.registers["trapno"].value = *number;
  }
  std::string_view previous;
  while (!scanner.atEnd()) {
    const std::string_view name = scanner.run(isWordLetter);
    if (!name.empty() && name.size() <= 10 && (scanner.take(":") || scanner.take("="))) {
      const auto value = scanner.hex();
      if (value && record.registers.try_emplace(registerName(name), Register{*value, {}, {}}).second) previous = name;
      // LLDB shows the C string that a register points to, which for the second argument is the selector.
      if (value && (name == "x1" || name == "rsi") && scanner.take("\""))
        record.registers[registerName(name)].selector = scanner.seek("\"").value_or("");
    } else if (name == "objc" && scanner.take("-selector \"") && !previous.empty()) {
      record.registers[registerName(previous)].selector = trimmed(scanner.seek("\"").value_or(""));
    } else if (name.empty()) {
      scanner.run([](char letter) { return !isWordLetter(letter); });
    }
  }
}

// 0x… - 0x… name version <uuid> path
void readImages(Scanner scanner, CrashRecord& record) {
  while (record.images.size() < kMaxImages) {
    const auto before = scanner.seek("<");
    if (!before) return;
    ReportedImage image;
    image.uuid = Uuid::parse(std::string(scanner.run([](char letter) { return letter == '-' || isHexDigit(letter); })));
    Scanner line(before->substr(std::min(before->find("0x"), before->size())));
    const auto start = line.hex();
    const auto last = line.take("-") ? line.hex() : std::nullopt;
    if (!start || !last || *last < *start) continue;
    line.take("+");
    image.name = line.word();
    image.text = {Address(*start), *last - *start + 1};
    record.images.push_back(std::move(image));
  }
}

void readExceptionLines(std::string_view text, CrashRecord& record) {
  if (const auto lines = after(text, "Exception Type:")) {
    const std::string_view near = lines->within(kExceptionLinesSize).rest();
    // The thread's own lines can name any signal or address.
    return readException(Scanner(near).seek("Crashed:").value_or(near), record);
  }
  // On a core, LLDB names the exception's class.
  if (auto fault = after(text, "ABORT_EL0 (fault address:"); fault && record.exception == Exception::Unstated) {
    record.exception = Exception::BadAccess;
    record.faultAddress = fault->hex();
    return;
  }
  // Without the label, a name counts only beside a stack or an address.
  for (size_t at = text.find("EXC_"), tries = 0; at != kNowhere && tries < 16;
       at = text.find("EXC_", at + 1), ++tries) {
    CrashRecord stated;
    readException(text.substr(at, 160), stated);
    if (stated.faultAddress || (stated.exception != Exception::Unstated && !record.frames.empty()))
      return readException(text.substr(at, 160), record);
  }
}

void readSystem(std::string_view text, CrashRecord& record) {
  if (auto type = after(text, "Code Type:"); type && !record.cpu) {
    const std::string_view name = type->word();
    if (!type->atEnd()) record.cpu = cpuOfCodeType(name);
  }
  for (const std::string_view label : {"OS Version:", "Hardware Model:", "Platform:"}) {
    auto system = after(text.substr(0, 8192), label);
    for (const std::string_view device : {"iPhone", "iPad", "iOS", "tvOS", "Watch", "watchOS"})
      record.isDevice |= system && system->take(device);
  }
}

void readMessageLines(std::string_view text, CrashRecord& record) {
  if (!record.fatal) record.fatal = findFatalMessage(text);
  if (auto name = after(text, "selector name:"); name && record.selector.empty()) {
    const std::string_view word = name->word();
    if (!name->atEnd()) record.selector = word;
  }
  for (const std::string_view label :
       {"Terminating app due to", "Fatal Exception:", "Application Specific Information:"}) {
    if (auto message = after(text, label); message && record.message.empty()) record.message = message->line();
  }
}

}  // namespace

void readTextReport(std::string_view text, CrashRecord& record) {
  // The list of images is most of a report, and holds none of the rest.
  Scanner images(text);
  const auto beforeImages = images.seek("Binary Images:");
  if (beforeImages && record.images.empty()) readImages(images, record);
  const std::string_view body = beforeImages ? text.substr(0, beforeImages->size() + 6) : text;

  readSystem(body, record);
  if (record.frames.empty()) readCrashedThread(body, record);
  readExceptionLines(body, record);
  readMessageLines(body, record);
  for (const std::string_view label : {"Last Exception Backtrace:", "Application Specific Backtrace 1:",
                                       "First throw call stack:", "Fatal Exception:"}) {
    const auto frames = record.exceptionFrames.empty() ? after(body, label) : std::nullopt;
    if (frames) record.exceptionFrames = readFrames(*frames);
  }
  CrashRecord state;
  for (const std::string_view label : {"Thread State", "State:", "General Purpose Registers:"}) {
    const auto registers = state.registers.empty() ? after(body, label) : std::nullopt;
    if (registers) readRegisters(*registers, state);
  }
  record.registers.merge(state.registers);
}

}  // namespace objc_isa::crash
