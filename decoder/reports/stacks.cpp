#include <utility>

#include "decoder/reports/forms.h"

namespace objc_isa::crash {
namespace {

constexpr size_t kMaxWordsInFrame = 48;
// minidump_stackwalk puts every register between two frames.
constexpr size_t kMaxWordsBetweenFrames = 160;
constexpr size_t kLongestFrameLine = 2048;
constexpr size_t kLinesUnderHeading = 4;
constexpr unsigned kMaxHeadingsTried = 64;

// "3", "3:", "#3:" or "3.".
std::optional<uint64_t> frameNumber(std::string_view word) {
  if (word.starts_with('#')) word.remove_prefix(1);
  if (word.ends_with(':') || word.ends_with('.')) word.remove_suffix(1);
  return !word.empty() && word.size() <= 3 ? parseDigits(word) : std::nullopt;
}

class NumberedStack {
public:
  explicit NumberedStack(Scanner scanner) : scanner_(scanner) {}

  std::vector<Frame> run() {
    while (frames_.size() < kMaxFrames && step()) {
    }
    endFrame();
    return std::move(frames_);
  }

private:
  bool step() {
    const auto breaks = std::ranges::count(leading(scanner_.rest(), isBlank), '\n');
    const std::string_view word = scanner_.word();
    const std::string_view before = std::exchange(previous_, word);
    if (word.empty() || word == "Binary" || word == "Thread" || word.starts_with("```")) return false;
    if (scanner_.atEnd()) {
      // It may have been cut. Part of a symbol can do no harm, but part of a number or an image could.
      if (!words_.empty() && !isClosed_ && !isDigit(word.front())) words_.push_back(word);
      return false;
    }
    const auto number = before == "+" || before == ":" || before == "closure" ? std::nullopt : frameNumber(word);
    const bool startsLine = next_ != 0 && (breaks != 0 || before == "frame");
    // People leave frames out. A number that goes back starts another thread.
    if (number && (number == next_ || startsLine)) {
      if (*number < next_) return false;
      endFrame();
      next_ = *number + 1;
      return true;
    }
    if (word == "=" && !isClosed_ && !words_.empty()) words_.pop_back();
    isClosed_ |= next_ != 0 && !words_.empty() && (breaks > 1 || word == "=" || word == "Found");
    if (!isClosed_ && word != "frame" && word != "*" && word != "|" && word != "...") words_.push_back(word);
    return words_.size() < kMaxWordsInFrame && ++passed_ < kMaxWordsBetweenFrames;
  }

  void endFrame() {
    if (next_ != 0 && !words_.empty() && frames_.size() < kMaxFrames) frames_.push_back(readFrame(words_).frame);
    words_.clear();
    isClosed_ = false;
    passed_ = 0;
  }

  Scanner scanner_;
  std::vector<Frame> frames_;
  std::vector<std::string_view> words_;
  std::string_view previous_;
  uint64_t next_ = 0;
  size_t passed_ = 0;
  bool isClosed_ = false;
};

bool isMethodName(std::string_view symbol) {
  return hasAny(symbol, {"-[", "+["}) && (symbol.ends_with(']') || has(symbol, "]_block_invoke"));
}

// No sentence is spelled like this.
bool isSpelledAsCode(std::string_view symbol) {
  const std::string_view first = symbol.substr(0, symbol.find(' '));
  if (first.empty() || startsWithAny(first, {"EXC_", "SIG", "KERN_", "*", "(", "\""}) || has(symbol, ";")) return false;
  if (isMethodName(symbol) || has(first, "::") || (has(first, "(") && symbol.ends_with(')'))) return true;
  const bool isName =
      std::ranges::all_of(first, [](char letter) { return isWordLetter(letter) || has("_$.+:", {&letter, 1}); });
  return first == symbol && isName && (has(first, "_") || std::ranges::any_of(first.substr(1), isCapital));
}

struct FrameLine {
  enum class Kind : uint8_t { Other, Filler, Likely, Sure };
  Kind kind = Kind::Other;
  std::optional<uint64_t> number;
  Frame frame;
};

FrameLine::Kind likenessToFrame(const Frame& frame, bool hasLibrary, bool isNumbered) {
  const bool isCode = isSpelledAsCode(frame.symbol);
  const bool isPlaced = isNumbered && (frame.address.value() >= kSmallestPage || frame.imageOffset || frame.offset);
  if (isPlaced || (hasLibrary && (isCode || frame.offset || frame.imageOffset)) ||
      (isCode && (frame.offset || frame.address || isMethodName(frame.symbol))))
    return FrameLine::Kind::Sure;
  const bool isLikely = isCode || frame.offset || (hasLibrary && !frame.symbol.empty() && frame.symbol.front() != '(');
  return isLikely ? FrameLine::Kind::Likely : FrameLine::Kind::Other;
}

FrameLine readFrameLine(std::string_view line) {
  if (line.size() > kLongestFrameLine) return {};
  std::vector<std::string_view> words;
  std::optional<uint64_t> number;
  for (Scanner scanner(trimmed(line)); !scanner.atEnd();) {
    const std::string_view word = scanner.word();
    const bool mayBeNumber = words.empty() && !number;
    if (mayBeNumber) number = frameNumber(word);
    if (mayBeNumber && number) continue;
    const bool isDecoration = word == "|" || (words.empty() && (word == "#" || word == "*" || word == "frame"));
    if (!isDecoration) words.push_back(word);
  }
  if (words.empty() || startsWithAny(words.front(), {"...", "\xe2\x80\xa6"}) || words.front() == "Found" ||
      (words.size() > 2 && words[1] == "="))
    return {FrameLine::Kind::Filler, {}, {}};
  auto [frame, hasLibrary] = readFrame(std::move(words));
  return {likenessToFrame(frame, hasLibrary, number.has_value()), number, std::move(frame)};
}

struct FrameRun {
  std::vector<Frame> frames;
  size_t sure = 0;
  std::string_view heading;

  bool isStack(bool isBesideCrash) const {
    if (frames.empty()) return false;
    const bool isInLibobjc = has(frames.front().symbol, "objc_") || frames.front().image.starts_with("libobjc");
    if (sure == 0) return frames.size() >= (isInLibobjc ? 2 : 3) && (isBesideCrash || isInLibobjc);
    return frames.size() >= 2 || isBesideCrash || isInLibobjc;
  }
};

// The next run of lines that are frames. It is empty if none starts within `lines` lines.
FrameRun readFrameRun(Scanner& scanner, size_t lines) {
  using Kind = FrameLine::Kind;
  FrameRun run;
  std::optional<uint64_t> last;
  while (!scanner.atEnd() && (!run.frames.empty() || lines-- != 0)) {
    Scanner next = scanner;
    const std::string_view text = next.line();
    FrameLine line = readFrameLine(text);
    // Swift's names have spaces, so only its number shows such a line to be a frame.
    const bool goesOn = last && line.number > last;
    if (!run.frames.empty() && !goesOn && (line.kind == Kind::Other || (last && line.number))) break;
    scanner = next;
    if (line.kind == Kind::Other && !goesOn) run.heading = text;
    if (line.kind == Kind::Filler || (line.kind == Kind::Other && !goesOn)) continue;
    // The top of the stack was left out.
    if (run.frames.empty() && line.number > 1U) run.frames.emplace_back();
    if (run.frames.size() < kMaxFrames) run.frames.push_back(std::move(line.frame));
    run.sure += line.kind == Kind::Sure ? 1 : 0;
    last = line.number;
  }
  return run;
}

void readUnmarkedThread(std::string_view text, CrashRecord& record) {
  auto stated = afterAny(text, {"Crashed Thread:", "Crashed thread:", "Triggered by Thread:"});
  const std::optional<uint64_t> crashed = stated ? stated->decimal() : std::nullopt;
  // A whole report marks the thread, so here it has been cut off, and the threads before it must not stand in.
  const bool marksThread = crashed || after(text, "Exception Type:");
  const bool isBesideCrash = hasAny(text, {"EXC_", "SIG", "rashed", "dereference"});
  for (Scanner scanner(text); !scanner.atEnd();) {
    FrameRun run = readFrameRun(scanner, SIZE_MAX);
    Scanner heading(run.heading);
    const auto thread = heading.take("Thread") ? heading.decimal() : std::nullopt;
    if (!run.isStack(isBesideCrash) || (marksThread && thread && thread != crashed)) continue;
    record.frames = std::move(run.frames);
    record.thread = crashed ? crashed : thread;
    return;
  }
}

// LLDB shows one frame when it stops, and the same again with the rest for `bt`.
void readStoppedThread(std::string_view text, CrashRecord& record) {
  Scanner scanner(text);
  for (unsigned tries = 0; tries < kMaxHeadingsTried && scanner.seek("stop reason ="); ++tries) {
    const bool isPause =
        startsWithAny(trimmed(scanner.within(32).rest()), {"breakpoint", "step", "instruction step", "signal SIGSTOP"});
    std::vector<Frame> frames = NumberedStack(scanner).run();
    if (frames.empty()) continue;
    const bool isFuller = !record.frames.empty() && frames.size() > record.frames.size() &&
                          frames.front().address == record.frames.front().address;
    if (!record.frames.empty() && !isFuller && (isPause || !record.isPaused)) continue;
    record.frames = std::move(frames);
    record.isPaused = isPause;
  }
}

}  // namespace

size_t findCrashedHeading(std::string_view text) {
  for (Scanner scanner(text); scanner.seek("rashed");) {
    const std::string_view lead = text.substr(0, text.size() - scanner.rest().size() - 6);
    const bool isHeading = lead.ends_with('C') ? scanner.rest().starts_with('\n') || scanner.take(":")
                                               : lead.ends_with("(c") && scanner.take(")");
    if (isHeading) return text.size() - scanner.rest().size();
  }
  return kNowhere;
}

std::vector<Frame> readStack(Scanner scanner) {
  std::vector<Frame> frames = NumberedStack(scanner).run();
  if (!frames.empty()) return frames;
  scanner.run([](char letter) { return letter == ':'; });
  FrameRun run = readFrameRun(scanner, kLinesUnderHeading);
  return run.isStack(true) ? std::move(run.frames) : frames;
}

void readCrashedThread(std::string_view text, CrashRecord& record) {
  size_t at = 0;
  for (size_t tries = 0, size = 0;
       tries < kMaxHeadingsTried && (size = findCrashedHeading(text.substr(at))) != kNowhere; ++tries) {
    at += size;
    record.frames = readStack(Scanner(text.substr(at)));
    if (record.frames.empty()) continue;
    std::string_view heading = text.substr(0, text.rfind("rashed", at) - 1);
    heading = trimmed(heading.substr(0, heading.size() - (heading.ends_with('(') ? 1 : 0)));
    // Crashlytics gives no number, and the line before its heading may end in one.
    const std::string_view digits = trailing(heading, isDigit);
    const bool isThreads = trimmed(heading.substr(0, heading.size() - digits.size())).ends_with("hread");
    record.thread = isThreads ? parseDigits(digits) : std::nullopt;
    return;
  }
  readStoppedThread(text, record);
  // The JVM names the top frame by itself first.
  if (auto native = record.frames.empty() ? after(text, "Native frames:") : std::nullopt)
    record.frames = readFrameRun(*native, kLinesUnderHeading).frames;
  if (record.frames.empty()) readUnmarkedThread(text, record);
}

}  // namespace objc_isa::crash
