// Every form of text. Each part is sought wherever it stands, and any may be missing.
#include "decoder/reports/forms.h"
#include "decoder/reports/messages.h"

namespace objc_isa::crash {
namespace {

constexpr size_t kExceptionLinesSize = 700;
constexpr size_t kRegisterLinesSize = 8192;
constexpr size_t kMessageLinesSize = 8192;
constexpr size_t kNotableAddressesSize = size_t{1} << 16;
constexpr size_t kLongestImageTail = 512;  // The UUID and the path.
constexpr size_t kMaxRuntimeLines = 512;

// "x0: 0x…", or LLDB's "x0 = 0x…".
void readRegisters(Scanner scanner, CrashRecord& record) {
  scanner = Scanner(Scanner(scanner).seek("Binary Images").value_or(scanner.rest()));
  if (auto trap = after(scanner.rest(), "Trap Number:")) {
    if (const auto number = trap->decimal(); number && !trap->atEnd()) record.registers["trapno"].value = *number;
  }
  std::string_view previous;
  while (!scanner.atEnd()) {
    const std::string_view name = scanner.run(isWordLetter);
    if (!name.empty() && name.size() <= 10 && (scanner.take(":") || scanner.take("="))) {
      const auto value = scanner.hex();
      if (value && record.registers.try_emplace(registerName(name), Register{*value, {}, {}, {}}).second)
        previous = name;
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
    Scanner tail = scanner.within(kLongestImageTail);
    image.uuid = Uuid::parse(tail.seek(">").value_or(""));
    Scanner line(before->substr(std::min(before->find("0x"), before->size())));
    const auto start = line.hex();
    const auto last = line.take("-") ? line.hex() : std::nullopt;
    if (!start || !last || *last < *start) continue;
    line.take("+");
    image.name = line.word();
    image.text = {Address(*start), *last - *start + 1};
    tail.take("");
    if (tail.rest().starts_with('/')) image.isSystem = isSystemPath(tail.rest().substr(0, tail.rest().find('\n')));
    record.images.push_back(std::move(image));
  }
}

// Without a label, a name counts only beside a stack or an address.
void readBareException(std::string_view text, std::string_view prefix, CrashRecord& record) {
  for (size_t at = findText(text, prefix), tries = 0; at != kNowhere && tries < 16;
       at = findText(text, prefix, at + 1), ++tries) {
    CrashRecord stated;
    readException(text.substr(at, 160), stated);
    if (stated.faultAddress || (stated.exception != Exception::Unstated && !record.frames.empty()))
      return readException(text.substr(at, 160), record);
  }
}

void readExceptionName(std::string_view text, CrashRecord& record) {
  if (const auto lines = afterAny(text, {"Exception Type:", "Crash reason:"})) {
    // The thread's own lines can name any signal or address.
    const std::string_view near = lines->within(kExceptionLinesSize).rest();
    return readException(near.substr(0, findCrashedHeading(near)), record);
  }
  // On a core, LLDB names the exception's class.
  if (auto fault = after(text, "ABORT_EL0 (fault address:")) {
    record.exception = Exception::BadAccess;
    record.faultAddress = fault->hex();
    return;
  }
  readBareException(text, "EXC_", record);
  if (record.exception == Exception::Unstated) readBareException(text, "SIG", record);
}

void readExceptionLines(std::string_view text, CrashRecord& record) {
  if (record.exception == Exception::Unstated) readExceptionName(text, record);
  // The reporter's words for the syndrome, which people quote without it.
  if (record.exception == Exception::Trap && after(text, "pointer authentication trap"))
    record.exception = Exception::Authentication;
  if (record.faultAddress || (record.exception != Exception::Unstated && record.exception != Exception::BadAccess))
    return;
  record.faultAddress = faultAddressInWords(text);
  if (record.faultAddress) record.exception = Exception::BadAccess;
}

void readSystem(std::string_view text, CrashRecord& record) {
  if (auto type = after(text, "Code Type:"); type && !record.cpu) {
    const std::string_view name = type->word();
    if (!type->atEnd()) record.cpu = cpuOfCodeType(name);
  }
  const std::string_view head = text.substr(0, 8192);
  if (auto cpu = record.cpu ? std::nullopt : after(head, "CPU:")) record.cpu = cpuOfCodeType(cpu->word());
  if (!record.cpu && has(head, "bsd-")) record.cpu = cpuOfCodeType(after(head, "bsd-")->run(isWordLetter));
  for (const std::string_view label : {"OS Version:", "Hardware Model:", "Platform:", "Operating system:"}) {
    if (auto system = after(head, label)) record.isDevice |= isDeviceSystem(system->word());
  }
  record.isRuntimeAbort |= afterAny(head, {"amespace OBJC", "amespace: OBJC"}).has_value();
}

// The parts that may hold one of libobjc's many messages. To search a whole report for each would be slow.
std::string messageLines(std::string_view text, const CrashRecord& record) {
  if (record.frames.empty() && text.size() <= kMessageLinesSize) return std::string(text);
  std::string lines;
  if (const auto section = after(text, "Application Specific Information:")) {
    const std::string_view near = section->within(kMessageLinesSize).rest();
    lines = near.substr(0, std::min(findText(near, "Thread "), findText(near, "Backtrace")));
  }
  for (size_t at = 0, count = 0; count < kMaxRuntimeLines && (at = findText(text, "objc[", at)) != kNowhere; ++count) {
    const std::string_view near = text.substr(at, kExceptionLinesSize);
    const std::string_view line = near.substr(0, findText(near, "objc[", 1));
    lines.append("\n").append(line);
    at += line.size();
  }
  return lines;
}

void readMessageLines(std::string_view text, CrashRecord& record) {
  if (!record.fatal) record.fatal = findFatalMessage(text);
  std::string selector = record.selector;
  if (auto name = after(text, "selector name:"); name && selector.empty()) {
    const std::string_view word = name->word();
    if (!name->atEnd()) selector = word;
  }
  std::string shown = record.message;
  for (const std::string_view label : {"Terminating app due to", "Could not cast value of type",
                                       "Fatal Exception:", "Application Specific Information:"}) {
    auto message = shown.empty() ? after(text, label) : std::nullopt;
    if (message)
      shown = fmt::format("{}{}", label.starts_with("Could") ? "Could not cast value of type " : "", message->line());
  }
  readMessages(messageLines(text, record), record);
  record.selector = std::move(selector);
  record.message = std::move(shown);
}

// Where they have no heading, the registers start with one of these.
std::optional<Scanner> findRegisters(std::string_view text) {
  for (const std::string_view label : {"Thread State", "State:", "Registers:"}) {
    const auto registers = after(text, label);
    if (registers && has(registers->within(kExceptionLinesSize).rest(), "0x")) return registers;
  }
  for (const std::string_view name : {"rax", "rdi", " x0", "\nx0", " r0"}) {
    for (size_t at = findText(text, name); at != kNowhere; at = findText(text, name, at + 1)) {
      Scanner value(text.substr(at + name.size()));
      if ((value.take(":") || value.take("=")) && value.hex()) return Scanner(text.substr(at));
    }
  }
  return std::nullopt;
}

}  // namespace

void readTextReport(std::string_view text, CrashRecord& record) {
  // The list of images is most of a report, and holds none of the rest.
  Scanner images(text);
  const auto beforeImages = images.seek("Binary Images:");
  if (beforeImages && record.images.empty()) readImages(images, record);
  const std::string_view body = beforeImages ? text.substr(0, beforeImages->size() + 6) : text;

  readSystem(body, record);
  if (record.frames.empty() && (!record.isCutShort || findCrashedHeading(body) != kNowhere))
    readCrashedThread(body, record);
  readExceptionLines(body, record);
  readMessageLines(body, record);
  record.hasSwallowedException |= has(body, kSwallowedExceptionSymbol);
  for (const std::string_view label : {"Last Exception Backtrace:", "Application Specific Backtrace 1:",
                                       "First throw call stack:", "Fatal Exception:"}) {
    const auto frames = record.exceptionFrames.empty() ? after(body, label) : std::nullopt;
    if (frames) record.exceptionFrames = readStack(*frames);
  }
  CrashRecord state;
  if (const auto registers = findRegisters(body)) readRegisters(registers->within(kRegisterLinesSize), state);
  record.registers.merge(state.registers);
  // KSCrash writes these after the images.
  if (const auto notable = after(text, "Notable Addresses:")) {
    std::string json(notable->within(kNotableAddressesSize).rest());
    readNotableAddresses(JsonDocument(json.data()).root(), record);
  }
}

}  // namespace objc_isa::crash
