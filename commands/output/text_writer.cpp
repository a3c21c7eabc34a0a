#include "commands/output/text_writer.h"

#include <algorithm>
#include <array>
#include <utility>

#include "commands/output/escape.h"

namespace objc_isa {
namespace {

// One long cell should not push every other row's next column off the screen.
constexpr size_t kWidestColumn = 64;
constexpr size_t kNarrowestFold = 24;

// Breaks between words only, so that an address or a name can still be copied.
void writeFolded(TextWriter& text, std::string_view line, size_t lastColumn, Style style) {
  const size_t indent = lastColumn + kNarrowestFold <= text.width() ? lastColumn : 6;
  for (size_t margin = 0; !line.empty(); margin = indent) {
    size_t end = line.size();
    const size_t firstWordEnd = line.find(' ', line.find_first_not_of(' '));
    // A column takes at most four bytes, so this much tells whether the rest fits.
    const std::string_view head = line.substr(0, 4 * (text.width() + 1));
    if (text.width() > margin && displayWidth(head) > text.width() - margin && firstWordEnd != std::string_view::npos) {
      end = std::max(firstWordEnd,
                     line.find_last_not_of(' ', line.rfind(' ', std::max(firstWordEnd, text.width() - margin))) + 1);
    }
    if (margin != 0) text.write(std::string(margin, ' '));
    text.write(line.substr(0, end), style);
    text.endLine();
    line.remove_prefix(std::min(line.find_first_not_of(' ', end), line.size()));
  }
}

}  // namespace

void TextWriter::write(std::string_view text, Style style) {
  constexpr std::array<std::string_view, 5> kCodes{"", "\x1b[1m", "\x1b[2m", "\x1b[1;31m", "\x1b[33m"};
  const bool isStyled = screen_.colour == Colour::On && style != Style::Plain;
  if (isStyled) buffer_.append(kCodes.at(static_cast<size_t>(style)));
  if (isPrintableAscii(text)) {
    buffer_.append(text);
  } else {
    buffer_.append(escaped(text));
  }
  if (isStyled) buffer_.append("\x1b[0m");
}

void TextWriter::endLine() {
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
  write(title, Style::Strong);
  endLine();
}

size_t displayWidth(std::string_view text) {
  if (isPrintableAscii(text)) return text.size();
  return static_cast<size_t>(std::ranges::count_if(escaped(text), [](char byte) { return (byte & 0xc0) != 0x80; }));
}

void Table::addRow(std::span<const std::string_view> cells, Style style) {
  rows_.emplace_back(cells.size(), style);
  widths_.resize(std::max(widths_.size(), cells.size()));
  size_t column = 0;
  for (const std::string_view cell : cells) {
    const size_t width = displayWidth(cell);
    text_ += cell;
    cells_.push_back({cell.size(), width});
    if (width <= kWidestColumn && column + 1 < cells.size()) widths_[column] = std::max(widths_[column], width);
    ++column;
  }
}

void Table::write(TextWriter& text) const {
  std::string line;
  auto cell = cells_.begin();
  size_t offset = 0;
  for (const auto& [count, style] : rows_) {
    line = "  ";
    size_t lastColumn = 0;
    for (size_t column = 0; column < count; ++column, ++cell) {
      if (cell->width != 0 && text.width() != 0) lastColumn = displayWidth(line);
      line.append(text_, std::exchange(offset, offset + cell->size), cell->size);
      if (const size_t width = std::max(cell->width, widths_[column]); width != 0)
        line.append(width - cell->width + 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    line.empty() ? text.endLine() : writeFolded(text, line, lastColumn, style);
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
