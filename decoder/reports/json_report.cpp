// The .ips form. It is read as a stream, so a document that is cut short gives what came before the cut.
#include <rapidjson/reader.h>

#include <array>
#include <utility>

#include "decoder/reports/messages.h"
#include "decoder/reports/paste.h"
#include "decoder/reports/report.h"
#include "decoder/reports/scanner.h"

namespace objc_isa::crash {
namespace {

constexpr size_t kMaxRegisters = 128;

std::vector<uint8_t> fromBase64(std::string_view text) {
  constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::vector<uint8_t> bytes;
  uint32_t bits = 0;
  unsigned count = 0;
  for (const char letter : text.substr(0, 64)) {
    const size_t digit = kAlphabet.find(letter);
    if (digit == kNowhere) continue;
    bits = bits << 6 | static_cast<uint32_t>(digit);
    count += 6;
    if (count >= 8) bytes.push_back(static_cast<uint8_t>(bits >> (count -= 8)));
  }
  return bytes;
}

// A tool that has passed the report through doubles writes 16.0, and has rounded anything from 2^53 up.
std::optional<uint64_t> wholeNumber(std::string_view text) {
  if (!text.ends_with(".0")) return parseNumber(text);
  const auto number = parseDigits(text.substr(0, text.size() - 2));
  return number && (*number >> 53) == 0 ? number : std::nullopt;
}

struct JsonFrame {
  std::string_view symbol;
  std::optional<uint64_t> symbolLocation, imageIndex, imageOffset;
};

struct JsonThread {
  std::vector<JsonFrame> frames;
  decltype(CrashRecord::registers) registers;
  std::optional<uint64_t> index;
};

template <class Item>
Item& grownTo(std::vector<Item>& items, size_t index) {
  if (index >= items.size()) items.resize(index + 1);
  return items[index];
}

// Numbers arrive as text, so those above 2^63 lose nothing. Strings are lent from the document.
class IpsHandler : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, IpsHandler> {
public:
  // NOLINTBEGIN(readability-identifier-naming): RapidJSON's names.
  bool Default() { return next(); }
  bool Bool(bool flag) { return String(flag ? "1" : "0", 1, false); }
  bool String(const char* text, size_t size, bool /*copy*/) {
    if (depth_ != 0) scalar({text, size});
    return next();
  }
  bool Key(const char* text, size_t size, bool /*copy*/) {
    path_[depth_ - 1].key = {text, size};
    if (depth_ == 1) isReport_ |= key(0) == "bug_type" || key(0) == "procName" || key(0) == "faultingThread";
    return true;
  }
  bool StartObject() { return StartArray(); }
  bool StartArray() {
    if (depth_ == path_.size()) return false;
    path_[depth_++] = {};
    return true;
  }
  bool EndObject(size_t count) { return EndArray(count); }
  bool EndArray(size_t /*count*/) {
    if (--depth_ == 2 && key(0) == "threads" && !thread_.index) thread_ = {};
    return next();
  }
  // NOLINTEND(readability-identifier-naming)

  bool isReport() const { return isReport_ || thread_.index || !exception_.empty(); }

  void fill(CrashRecord& record) {
    readException(exception_, record);
    if (!record.fatal) record.fatal = findFatalMessage(messages_);
    if (record.message.empty()) record.message = trimmed(reason_.empty() ? messages_ : reason_);
    if (auto name = after(messages_, "selector name:")) record.selector = name->word();
    if (!record.cpu) record.cpu = cpuOfCodeType(cpu_);
    record.isDevice |= isDevice_;
    if (record.exceptionFrames.empty()) record.exceptionFrames = resolve(exceptionFrames_);
    if (!thread_.index || record.thread) return;
    record.thread = thread_.index;
    record.frames = resolve(thread_.frames);
    record.registers = std::move(thread_.registers);
    record.instruction = fromBase64(instruction_);
    record.images = std::move(images_);
  }

private:
  struct Step {
    std::string_view key;
    size_t index = 0;
  };

  std::string_view key(size_t level) const { return level < depth_ ? path_[level].key : ""; }
  bool next() {
    if (depth_ != 0) ++path_[depth_ - 1].index;
    return true;
  }

  void scalar(std::string_view text) {
    const std::string_view section = key(0);
    if (section == "threads") return threadField(text);
    if (section == "usedImages" && depth_ == 3 && path_[1].index < kMaxImages)
      return imageField(grownTo(images_, path_[1].index), text);
    if (section == "lastExceptionBacktrace") return frameField(exceptionFrames_, 1, text);
    if (section == "faultingThread") faultingThread_ = wholeNumber(text);
    if (section == "cpuType") cpu_ = text;
    if (section == "osVersion" && key(1) == "isEmbedded") isDevice_ = text == "1";
    if (section == "instructionByteStream" && key(1) == "atPC") instruction_ = text;
    if (section == "exceptionReason" && key(1) == "composed_message") reason_ = text;
    if (section == "exception" || (section == "termination" && key(1) == "namespace"))
      exception_.append(key(1) == "codes" ? "Codes: " : "").append(text).append(" ;\n");
    if (section == "asi" || text.data() == reason_.data() || (section == "termination" && key(1) == "reasons"))
      messages_.append(text).append("\n");
  }

  // "triggered" may follow a thread's frames, so each thread is kept until it has been ruled out.
  void threadField(std::string_view text) {
    const size_t index = path_[1].index;
    if (depth_ < 3 || thread_.index.value_or(faultingThread_.value_or(index)) != index) return;
    if (faultingThread_ || (key(2) == "triggered" && text == "1")) thread_.index = index;
    if (key(2) == "frames") return frameField(thread_.frames, 3, text);
    if (key(2) != "threadState" || depth_ < 5 || thread_.registers.size() > kMaxRegisters) return;
    const std::string name = key(3) == "x" ? fmt::format("x{}", path_[4].index) : registerName(key(3));
    const std::string_view field = key(depth_ - 1);
    if (field == "objc-selector") annotated_.selector = text;
    if (field == "symbol") annotated_.symbol = text;
    if (const auto value = wholeNumber(text); value && field == "value") thread_.registers[name].value = *value;
    // With its keys sorted, a register's annotation comes before its value.
    if (const auto found = thread_.registers.find(name); found != thread_.registers.end()) {
      found->second.selector += std::exchange(annotated_.selector, {});
      found->second.symbol += std::exchange(annotated_.symbol, {});
    }
  }

  void frameField(std::vector<JsonFrame>& frames, size_t level, std::string_view text) const {
    if (depth_ != level + 2 || path_[level].index >= kMaxFrames) return;
    JsonFrame& frame = grownTo(frames, path_[level].index);
    const std::string_view field = key(level + 1);
    if (field == "symbol") frame.symbol = text;
    if (field == "symbolLocation") frame.symbolLocation = wholeNumber(text);
    if (field == "imageIndex") frame.imageIndex = wholeNumber(text);
    if (field == "imageOffset") frame.imageOffset = wholeNumber(text);
  }

  void imageField(ReportedImage& image, std::string_view text) const {
    const std::string_view field = key(2);
    if (field == "name") image.name = text;
    if (field == "base") image.text.start = Address(wholeNumber(text).value_or(0));
    if (field == "size") image.text.size = wholeNumber(text).value_or(0);
    if (field == "uuid") image.uuid = Uuid::parse(std::string(text));
  }

  std::vector<Frame> resolve(const std::vector<JsonFrame>& listed) const {
    std::vector<Frame> frames;
    for (const JsonFrame& each : listed) {
      Frame& frame = frames.emplace_back();
      frame.symbol = each.symbol;
      frame.offset = each.symbolLocation;
      if (each.imageIndex.value_or(images_.size()) >= images_.size()) continue;
      frame.image = images_[*each.imageIndex].name;
      frame.address = images_[*each.imageIndex].text.start + each.imageOffset.value_or(0);
    }
    return frames;
  }

  std::array<Step, 32> path_;
  size_t depth_ = 0;
  bool isReport_ = false;
  bool isDevice_ = false;
  std::string exception_, messages_;
  std::string_view cpu_, reason_, instruction_;
  std::optional<uint64_t> faultingThread_;
  JsonThread thread_;
  Register annotated_;
  std::vector<JsonFrame> exceptionFrames_;
  std::vector<ReportedImage> images_;
};

struct ParsedDocument {
  explicit ParsedDocument(std::string copy) : text(std::move(copy)) {
    // The digits before a cut would pass for a number.
    text.resize(text.size() - trailing(text, isBlank).size());
    text.resize(text.size() - trailing(text, isDigit).size());
    constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag |
                                rapidjson::kParseStopWhenDoneFlag | rapidjson::kParseTrailingCommasFlag;
    rapidjson::InsituStringStream stream(text.data());
    const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, handler);
    isWhole = !result.IsError();
    size = isWhole ? stream.Tell() : result.Offset();
  }

  std::string text;
  IpsHandler handler;
  size_t size = 0;
  bool isWhole = false;
};

}  // namespace

size_t readJsonReport(std::string_view text, CrashRecord& record) {
  ParsedDocument document{std::string(text)};
  if (document.isWhole) {
    if (!document.handler.isReport()) return 0;
    document.handler.fill(record);
    return document.size;
  }
  // Positions in the unwrapped text are not those of `text`, so the rest of it is read here.
  const std::string unwrapped = unwrapJson(text);
  ParsedDocument first{unwrapped};
  if (!first.handler.isReport()) return 0;
  first.handler.fill(record);
  record.isCutShort = !first.isWhole;
  if (const size_t next = unwrapped.find('{', first.size); first.isWhole && next != kNowhere && !record.thread) {
    ParsedDocument body{unwrapped.substr(next)};
    body.handler.fill(record);
    record.isCutShort = !body.isWhole;
  }
  return record.thread ? text.size() : std::max<size_t>(document.size, 1);
}

}  // namespace objc_isa::crash
