#include <array>
#include <vector>

#include "decoder/reports/forms.h"
#include "decoder/support/utf16.h"

namespace objc_isa::crash {
namespace {

using Lines = std::vector<std::string_view>;

void replaceAll(std::string& text, std::string_view from, std::string_view to) {
  if (text.find(from) == kNowhere) return;
  std::string result;
  size_t done = 0;
  for (size_t at = 0; (at = text.find(from, done)) != kNowhere; done = at + from.size())
    result.append(text, done, at - done).append(to);
  text = std::move(result.append(text, done));
}

// ESC [ digits and semicolons m
void removeColours(std::string& text) {
  if (text.find("\x1b[") == kNowhere) return;
  std::string plain;
  std::string_view rest = text;
  for (size_t at = 0; (at = rest.find("\x1b[")) != kNowhere;) {
    plain.append(rest.substr(0, at));
    rest.remove_prefix(at + 2);
    rest.remove_prefix(leading(rest, [](char letter) { return isDigit(letter) || letter == ';'; }).size());
    if (rest.starts_with('m')) rest.remove_prefix(1);
  }
  text = plain.append(rest);
}

Lines splitLines(std::string_view text) {
  Lines lines;
  for (size_t end = 0; (end = text.find('\n')) != kNowhere; text.remove_prefix(end + 1))
    lines.push_back(text.substr(0, end));
  lines.push_back(text);
  return lines;
}

std::string_view unquoted(std::string_view line) {
  const size_t mark = leading(line, [](char letter) { return letter == '>' || isBlank(letter); }).rfind('>');
  return mark == kNowhere ? line : line.substr(mark + (line.substr(mark).starts_with("> ") ? 2 : 1));
}

size_t widest(const Lines& lines) { return std::ranges::max(lines, {}, &std::string_view::size).size(); }

// Wrapping between words leaves a ragged margin. A terminal cuts every long line at one column.
bool isCutAtColumn(const Lines& lines, size_t width) {
  const auto full = std::ranges::count(lines, width, &std::string_view::size);
  const auto nearlyFull = std::ranges::count_if(lines, [&](auto line) { return line.size() + 4 > width; }) - full;
  return width >= 40 && full >= 2 && full > nearlyFull;
}

// A line can be as long as the column and still be whole.
bool isWholeLine(std::string_view line, std::string_view next) {
  Scanner start(next);
  const bool startsFrame =
      start.decimal() && start.rest().starts_with("  ") && start.take("") && !has(start.word(), ":") && !start.atEnd();
  const bool endsAddress =
      trailing(line, isWordLetter).starts_with("0x") && leading(next, isWordLetter) != leading(next, isHexDigit);
  return startsFrame || endsAddress || line.ends_with(" +") || trailing(line, isHexDigit).size() == 16 ||
         next.starts_with("objc[");
}

}  // namespace

std::string cleanPaste(std::string_view bytes) {
  constexpr auto kSubstitutes = std::to_array<std::pair<std::string_view, std::string_view>>({{"\r\n", "\n"},
                                                                                              {"\r", "\n"},
                                                                                              {"\xef\xbb\xbf", ""},
                                                                                              {"\xe2\x80\x8b", ""},
                                                                                              {"\xc2\xa0", " "},
                                                                                              {"\xe2\x80\x9c", "\""},
                                                                                              {"\xe2\x80\x9d", "\""},
                                                                                              {"\xe2\x80\x98", "'"},
                                                                                              {"\xe2\x80\x99", "'"}});
  const bool isUtf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  if (!isUtf16 && bytes.substr(0, 64).find('\0') != kNowhere) return {};
  std::string text = isUtf16 ? fromUtf16(bytes) : std::string(bytes);
  removeColours(text);
  // Inside JSON's own quotes, curly ones are content.
  const bool hasPlainQuotes = has(text, "\"");
  for (const auto& [from, to] : kSubstitutes) {
    if (to != "\"" || !hasPlainQuotes) replaceAll(text, from, to);
  }

  Lines lines = splitLines(text);
  std::ranges::transform(lines, lines.begin(), unquoted);
  const size_t width = widest(lines);
  const bool isCut = isCutAtColumn(lines, width);
  std::string clean;
  clean.reserve(text.size());
  for (size_t index = 0; index < lines.size(); ++index) {
    const std::string_view line = lines[index];
    clean.append(line);
    if (index + 1 == lines.size()) break;
    const bool runsOn = isCut && line.size() == width && !line.ends_with("  ") && !isWholeLine(line, lines[index + 1]);
    if (!runsOn) clean.push_back('\n');
  }
  return clean;
}

std::string unwrapJson(std::string_view text) {
  std::string joined;
  joined.reserve(text.size());
  const Lines lines = splitLines(text);
  const size_t width = widest(lines);
  for (const std::string_view line : lines) {
    joined.append(trimmed(line));
    // A word longer than the line is broken at the margin, or after a hyphen.
    if (line.size() + 1 < width && !line.ends_with('-')) joined.push_back(' ');
  }
  return joined;
}

}  // namespace objc_isa::crash
