// One frame of a stack, from its words. Reporters differ only in the order and the punctuation of four parts: the
// image, the address, the symbol and the offset. Any may be missing.
#include <span>

#include "decoder/reports/forms.h"

namespace objc_isa::crash {
namespace {

constexpr size_t kMostWordsInImage = 5;

bool isAddressWord(std::string_view word) { return word.starts_with("0x"); }

std::optional<uint64_t> leadingNumber(std::string_view word) { return parseNumber(leading(word, isWordLetter)); }

bool isPlainName(std::string_view word) {
  const auto isPlain = [](char letter) {
    return isWordLetter(letter) || has("_-.+", {&letter, 1}) || (letter & 0x80) != 0;
  };
  return std::ranges::all_of(word, isPlain) && !startsWithAny(word, {"_", "objc_", "+", "-"});
}

bool isSourceFile(std::string_view path) {
  const Phrases endings{".m", ".mm", ".swift", ".c", ".cc", ".cpp", ".h", ".hpp", ".rs"};
  return std::ranges::any_of(endings, [&](std::string_view ending) { return path.ends_with(ending); });
}

class FrameReader {
public:
  explicit FrameReader(std::vector<std::string_view> words) : words_(std::move(words)) {}

  WrittenFrame run() {
    // The JVM starts with a letter for the kind of code.
    if (at(0).size() == 1 && at(1).starts_with('[')) drop(0, 1);
    findSource();
    dropFillers();
    takeAddress();
    const bool isNameless = dropFillers();
    if (frame_.image.empty()) takeLibrary();
    if (frame_.image.empty() && !isNameless) takeBareImage();
    takeImageOffset();
    dropFillers();
    takeSymbol();
    return {std::move(frame_), hasLibrary_};
  }

private:
  std::string_view at(size_t index) const { return index < words_.size() ? words_[index] : ""; }
  std::string joined(size_t count) const { return fmt::to_string(fmt::join(std::span(words_).first(count), " ")); }
  size_t plusSign() const { return static_cast<size_t>(std::ranges::find(words_, "+") - words_.begin()); }
  void drop(size_t index, size_t count) {
    const auto start = words_.begin() + static_cast<ptrdiff_t>(index);
    words_.erase(start, start + static_cast<ptrdiff_t>(std::min(count, words_.size() - index)));
  }
  bool dropFillers() {
    const size_t before = words_.size();
    while (at(0) == "at" || at(0) == "in" || at(0) == "-" || at(0) == ")") drop(0, 1);
    return words_.size() != before;
  }

  // "(main.m:3)", "main.m:3:14", "[main.m : 3". A logged line that follows the stack starts "main.m:3:".
  void findSource() {
    for (size_t index = 0; index < words_.size() && frame_.source.empty(); ++index) {
      Scanner word(at(index));
      word.run([](char letter) { return letter == '(' || letter == '['; });
      const std::string_view path = word.run([](char letter) { return letter != ':'; });
      if (!isSourceFile(path) || at(index).ends_with(':')) continue;
      const std::string_view line = word.take(":") ? word.rest() : at(at(index + 1) == ":" ? index + 2 : SIZE_MAX);
      frame_.source = sourceLine(path, leadingNumber(line).value_or(0));
    }
  }

  // What stands before it is the image.
  void takeAddress() {
    size_t index = 0;
    while (index <= kMostWordsInImage && !isAddressWord(at(index)) && at(index) != "+") ++index;
    if (!isAddressWord(at(index))) return;
    frame_.address = Address(leadingNumber(at(index)).value_or(0));
    const std::string image = joined(index != 0 && at(index - 1).starts_with("(slide") ? index - 1 : index);
    frame_.image = fileName(image);
    hasLibrary_ = image.ends_with(".dylib");
    drop(0, index + 1);
  }

  // "image`symbol", "image!symbol"
  bool takeJoinedImage(size_t index) {
    const size_t mark = at(index).find_first_of("`!");
    if (mark == kNowhere || mark == 0 || mark + 1 == at(index).size() || has(at(index), "operator!")) return false;
    const std::string_view symbol = at(index).substr(mark + 1);
    words_[index] = at(index).substr(0, mark);
    frame_.image = joined(index + 1);
    words_[index] = symbol;
    drop(0, index);
    return true;
  }

  // "/usr/lib/libobjc.A.dylib:0", "[libobjc.A.dylib+0x9820]", "(in libobjc.A.dylib)", "(libobjc.A.dylib:arm64+0x20)"
  bool takeMarkedImage(size_t index) {
    const std::string_view word = at(index).substr(at(index).starts_with('(') || at(index).starts_with('[') ? 1 : 0);
    const size_t plus = word.find("+0x");
    const std::string_view path = word.substr(0, std::min(plus, word.find_first_of(":@)]")));
    const bool isIntroduced = index != 0 && (at(index - 1) == "(in" || at(index - 1) == "from");
    const bool isBracketed = word.size() != at(index).size();
    const bool isFile = path.ends_with(".dylib") || (index == 0 && path.starts_with('/'));
    const bool isImage = (isFile && (index == 0 || isBracketed || isIntroduced)) || (isBracketed && plus != kNowhere) ||
                         (isIntroduced && at(index - 1) == "(in");
    if (!isImage) return false;
    frame_.image = fileName(path);
    if (plus != kNowhere) frame_.imageOffset = leadingNumber(word.substr(plus + 1));
    isIntroduced ? drop(index - 1, 2) : drop(index, 1);
    return true;
  }

  void takeLibrary() {
    for (size_t index = 0; index < words_.size() && !hasLibrary_; ++index)
      hasLibrary_ = (index < kMostWordsInImage && takeJoinedImage(index)) || takeMarkedImage(index);
  }

  // An offset from an image is in hexadecimal, and one from a symbol mostly in decimal.
  void takeBareImage() {
    const size_t plus = plusSign();
    const bool isAllImage = plus != 0 && isAddressWord(at(plus + 1)) &&
                            std::ranges::all_of(std::span(words_).first(plus), isPlainName) && !has(at(plus - 1), "_");
    if (!isAllImage &&
        (words_.size() < 2 || plus == 1 || !isPlainName(at(0)) || at(1).starts_with('(') || at(1) == "at"))
      return;
    frame_.image = joined(isAllImage ? plus : 1);
    drop(0, isAllImage ? plus : 1);
  }

  // "+ 0x6e9d", "+0x6e9d", or the image or its address again and "+ 28317". KSCrash puts "(symbol + 18)" after that.
  void takeImageOffset() {
    if (isAddressWord(at(0)) || (!words_.empty() && at(0) == frame_.image)) drop(0, 1);
    if (at(0) != "+" && !at(0).starts_with("+0x")) return;
    frame_.imageOffset = leadingNumber(at(0) == "+" ? at(1) : at(0).substr(1));
    drop(0, at(0) == "+" ? 2 : 1);
    if (!at(0).starts_with('(')) return;
    if (plusSign() == words_.size()) return words_.clear();
    words_.front().remove_prefix(1);
  }

  // "(main.m:3)", "[counters.h : 153", "at main.m:3"
  bool startsSourceLine(size_t index) const {
    const std::string_view word = at(index);
    if (word == "at" || word == "()" || word == "[inlined]") return true;
    const size_t colon = word.rfind(':');
    const bool hasLine =
        at(index + 1) == ":" || (colon != kNowhere && !leading(word.substr(colon + 1), isDigit).empty());
    return hasLine && (has(word, ".") || word.starts_with("(<"));
  }

  void takeSymbol() {
    const size_t plus = plusSign();
    size_t end = 0;
    while (end < plus && (end == 0 || !startsSourceLine(end))) ++end;
    frame_.symbol = joined(end);
    // After a source line in square brackets, the offset is from that line.
    if (!at(end).starts_with('[')) frame_.offset = leadingNumber(at(plus + 1));
    const size_t glued = frame_.symbol.rfind('+');
    if (const auto offset =
            glued != kNowhere && !frame_.offset ? parseNumber(frame_.symbol.substr(glued + 1)) : std::nullopt) {
      frame_.offset = offset;
      frame_.symbol.resize(glued);
    }
    if (frame_.symbol.empty() || frame_.symbol == frame_.image ||
        startsWithAny(frame_.symbol, {"<redacted>", "<unknown>", "(Missing", "???", "0x", "___lldb_unnamed"})) {
      frame_.symbol.clear();
      frame_.offset.reset();
    }
  }

  std::vector<std::string_view> words_;
  Frame frame_;
  bool hasLibrary_ = false;
};

}  // namespace

WrittenFrame readFrame(std::vector<std::string_view> words) { return FrameReader(std::move(words)).run(); }

// A whole demangler can take exponential time on a hostile name, and only the name is wanted here.
std::string withoutMangling(std::string symbol) {
  Scanner scanner(symbol);
  if (!scanner.take("_Z") && !scanner.take("__Z")) return symbol;
  const bool isNested = scanner.take("N");
  scanner.take("K");
  std::vector<std::string_view> parts;
  do {  // NOLINT(cppcoreguidelines-avoid-do-while)
    scanner.take("L");
    const uint64_t size = scanner.decimal().value_or(0);
    if (size == 0 || size > scanner.rest().size()) return symbol;
    if (!scanner.rest().starts_with("_GLOBAL__N")) parts.push_back(scanner.rest().substr(0, size));
    scanner = Scanner(scanner.rest().substr(size));
  } while (isNested && !scanner.take("E"));
  return fmt::to_string(fmt::join(parts, "::"));
}

}  // namespace objc_isa::crash
