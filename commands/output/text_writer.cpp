#include "commands/output/text_writer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "commands/output/escape.h"

namespace objc_isa {
namespace {

// One long cell should not push every other row's next column off the screen.
constexpr size_t kWidestColumn = 64;
constexpr size_t kColumnGap = 2;
// An address always fits, with its margin.
constexpr size_t kNarrowestScreen = 32;
constexpr size_t kRowIndent = 4;

// Whether a line that continues there has enough room left.
bool canBeMargin(size_t column, size_t width) { return 5 * column < 2 * width; }

// As far as the first space that is outside a name such as -[Son speak], Box<A, B> or main + 8.
std::string_view firstName(std::string_view text) {
  size_t end = 0;
  for (size_t depth = 0;
       end < text.size() && (text[end] != ' ' || depth != 0 || text.substr(end).starts_with(" + "));) {
    const char letter = text[end];
    if ((letter == '<' || letter == '[' || letter == '(') && end != 0) ++depth;
    if (depth != 0 && (letter == ']' || letter == ')' || (letter == '>' && text[end - 1] != '-'))) --depth;
    end += letter == ' ' && depth == 0 ? 3 : 1;
  }
  return text.substr(0, end);
}

// The longest start of `text` that should stay on one line, and can.
std::string_view firstPiece(std::string_view text, size_t widest) {
  // A column takes at most four bytes, so this much tells.
  const std::string_view head = text.substr(0, 4 * (widest + 1));
  const std::string_view word = head.substr(0, head.find(' '));
  for (const std::string_view piece : {firstName(head), word}) {
    if (displayWidth(piece) <= widest) return piece;
  }
  // The terminal will fold a path in a way that can be copied.
  if (word.find('/') != std::string_view::npos) return text.substr(0, text.find(' '));
  size_t end = std::min(word.find_first_of("<(:."), widest - 1) + 1;
  while (end > 1 && (word[end] & 0xc0) == 0x80) --end;
  return word.substr(0, end);
}

// A count stays with what it counts.
std::string_view firstCountedPiece(std::string_view text, size_t widest) {
  constexpr size_t kMostDigits = 8;
  const size_t digits = text.find_first_not_of("0123456789");
  const bool isCount =
      digits <= kMostDigits && text[digits] == ' ' && text.find_first_not_of(' ', digits) == digits + 1;
  const size_t count = isCount ? digits + 1 : 0;
  return text.substr(0, count + firstPiece(text.substr(count), widest - count).size());
}

}  // namespace

TextWriter::TextWriter(Buffer& buffer, Screen screen)
    : buffer_(buffer), screen_{screen.colour, screen.width == 0 ? 0 : std::max(screen.width, kNarrowestScreen)} {}

void TextWriter::beginStyle(Style style) {
  constexpr std::array<std::string_view, 5> kCodes{"", "\x1b[1m", "\x1b[2m", "\x1b[1;31m", "\x1b[33m"};
  if (screen_.colour == Colour::On) buffer_.append(kCodes.at(static_cast<size_t>(style)));
}

void TextWriter::endStyle(Style style) {
  if (screen_.colour == Colour::On && style != Style::Plain) buffer_.append("\x1b[0m");
}

void TextWriter::put(std::string_view text, size_t width) {
  fmt::memory_buffer& bytes = buffer_.bytes();
  bytes.resize(bytes.size() + gap_);
  std::fill_n(bytes.end() - gap_, gap_, ' ');
  bytes.append(text);
  column_ += std::exchange(gap_, 0) + width;
}

void TextWriter::makeRoom(size_t columns) {
  if (column_ + gap_ + columns <= width() || column_ + gap_ <= margin_) return;
  if (std::exchange(column_, 0) != 0) buffer_.append("\n");
  gap_ = margin_;
}

// `spare` columns are left after the last word, for the punctuation that may start the next text.
void TextWriter::fold(std::string_view text, size_t spare) {
  while (true) {
    const size_t spaces = std::min(text.find_first_not_of(' '), text.size());
    gap_ += spaces;
    text.remove_prefix(spaces);
    if (text.empty()) return;
    if (margin_ == 0) margin_ = canBeMargin(gap_ + 2, width()) ? gap_ + 2 : kRowIndent;
    const std::string_view piece = firstCountedPiece(text, width() - margin_ - spare);
    text.remove_prefix(piece.size());
    makeRoom(displayWidth(piece) + (text.empty() ? spare : 0));
    put(piece, displayWidth(piece));
  }
}

void TextWriter::cell(std::string_view text, size_t width, size_t start) {
  const bool isPushed = column_ != 0 && column_ + kColumnGap > start;
  gap_ = isPushed ? kColumnGap : start - column_;
  if (screen_.width == 0 || column_ + gap_ + width <= screen_.width) return put(text, width);
  makeRoom(width);
  fold(text, 0);
}

void TextWriter::write(std::string_view text, Style style, bool endsLine) {
  beginStyle(style);
  if (width() != 0) {
    fold(escaped(text), endsLine ? 0 : 1);
  } else if (isPrintableAscii(text)) {
    buffer_.append(text);
  } else {
    buffer_.append(escaped(text));
  }
  endStyle(style);
  if (endsLine) endLine();
}

void TextWriter::endLine() {
  column_ = gap_ = margin_ = 0;
  buffer_.append("\n");
  buffer_.flushIfFull();
}

void TextWriter::lines(std::string_view text, std::span<const size_t> ends) {
  if (isPrintableAscii(text)) {
    const size_t start = buffer_.bytes().size();
    buffer_.append(text);
    for (const size_t end : ends) buffer_.bytes()[start + end] = '\n';
  } else {
    for (size_t start = 0; const size_t end : ends) {
      buffer_.append(escaped(text.substr(start, end - start)) + "\n");
      start = end + 1;
    }
  }
  buffer_.flushIfFull();
}

void TextWriter::heading(std::string_view title) {
  endLine();
  write(title, Style::Strong, true);
}

void TextWriter::page(std::string_view text) {
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    const std::string_view line = text.substr(0, end);
    const size_t gap = line.find("  ", line.find_first_not_of(' '));
    if (const size_t column = line.find_first_not_of(' ', gap); column < end && canBeMargin(column, width()))
      margin_ = column;
    write(line, Style::Plain, true);
  }
}

std::string folded(std::string_view line, size_t width) {
  std::string result;
  Buffer buffer([&](std::string_view piece) { result += piece; });
  TextWriter(buffer, {Colour::Off, width}).line("{}", line);
  buffer.flush();
  result.pop_back();
  return result;
}

size_t displayWidth(std::string_view text) {
  if (isPrintableAscii(text)) return text.size();
  // fmt knows which letters take two columns, and shows it by how much it pads.
  const std::string safe = escaped(text);
  return (2 * safe.size()) - fmt::formatted_size("{:{}}", safe, safe.size());
}

void Table::add(std::initializer_list<std::string_view> cells, Style style) {
  rows_.emplace_back(cells.size(), style);
  if (widths_.size() < cells.size()) widths_.resize(cells.size());
  for (size_t column = 0; const std::string_view cell : cells) {
    const size_t start = text_.size();
    const bool isPlain = isPrintableAscii(cell);
    isPlain ? text_ += cell : text_ += escaped(cell);
    const size_t width = isPlain ? cell.size() : displayWidth(cell);
    cells_.push_back({static_cast<uint32_t>(text_.size() - start), static_cast<uint32_t>(width)});
    widths_[column] = std::max(widths_[column], width);
    ++column;
  }
}

// A column is as wide as its widest cell, of those that are no wider than `widest` and have another after them.
std::vector<size_t> Table::columnStarts(size_t widest) const {
  std::vector<size_t> widths(widths_.size());
  for (auto cell = cells_.begin(); const auto& [count, style] : rows_) {
    size_t filled = count;
    while (filled != 0 && cell[static_cast<ptrdiff_t>(filled - 1)].width == 0) --filled;
    for (size_t column = 0; column < count; ++column, ++cell) {
      if (column + 1 < filled)
        widths[column] =
            std::max<size_t>(widths[column], cell->width <= widest ? cell->width : kRowIndent - kColumnGap);
    }
  }
  std::vector<size_t> starts;
  for (size_t start = indent_; const size_t width : widths) {
    starts.push_back(start);
    if (width != 0) start += width + kColumnGap;
  }
  return starts;
}

void Table::write(TextWriter& text) const {
  if (rows_.empty()) return;
  std::vector<size_t> starts = columnStarts(kWidestColumn);
  const auto fits = [&](size_t start, size_t width) { return start + width <= text.width(); };
  if (text.width() != 0 && !std::ranges::equal(starts, widths_, fits)) starts = columnStarts(text.width() / 3);
  size_t margin = indent_ + kRowIndent;
  for (const size_t start : starts) {
    if (start > indent_ && canBeMargin(start, text.width())) margin = start;
  }
  const char* next = text_.data();
  for (auto cell = cells_.begin(); const auto& [count, style] : rows_) {
    text.margin_ = margin;
    text.beginStyle(style);
    for (size_t column = 0; column < count; ++column, next += cell++->size) {
      if (cell->size != 0) text.cell({next, cell->size}, cell->width, starts[column]);
    }
    text.endStyle(style);
    text.endLine();
  }
}

void Table::writeSection(TextWriter& text, std::string_view title) const {
  if (rows_.empty()) return;
  text.heading(title);
  write(text);
}

std::string counted(uint64_t count, std::string_view one, std::string_view many) {
  if (count == 1) return fmt::format("1 {}", one);
  return many.empty() ? fmt::format("{} {}s", count, one) : fmt::format("{} {}", count, many);
}

}  // namespace objc_isa
