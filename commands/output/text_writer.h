// Text for a person. Everything that passes through is escaped, so no command can forget to.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "commands/output/buffer.h"

namespace objc_isa {

enum class Style : uint8_t { Plain, Strong, Faint, Bad, Caution };
enum class Colour : bool { Off, On };

struct Screen {
  Colour colour = Colour::Off;
  size_t width = 0;  // 0 where the output is not a terminal.
};

// On a terminal, a line that is too wide folds under itself. It breaks between words, and inside a name only where no
// line could hold that. Anywhere else it is left as it is.
class TextWriter {
public:
  TextWriter(Buffer& buffer, Screen screen);

  size_t width() const { return screen_.width; }
  // For code and drawings, which a fold would break.
  TextWriter unfolded() const { return {buffer_, {screen_.colour, 0}}; }

  void write(std::string_view text, Style style = Style::Plain) { write(text, style, false); }
  void endLine();
  // Many plain lines for the cost of one, never folded. Each ends at one of `ends`, where `text` has a space for the
  // newline.
  void lines(std::string_view text, std::span<const size_t> ends);

  template <class... Args>
  void line(Style style, fmt::format_string<Args...> text, Args&&... args) {
    fmt::memory_buffer formatted;
    fmt::format_to(fmt::appender(formatted), text, std::forward<Args>(args)...);
    write({formatted.data(), formatted.size()}, style, true);
  }
  template <class... Args>
  void line(fmt::format_string<Args...> text, Args&&... args) {
    line(Style::Plain, text, std::forward<Args>(args)...);
  }
  void heading(std::string_view title);
  // Each line of it ends with a newline. One with two columns folds under the second.
  void page(std::string_view text);

private:
  friend class Table;

  void write(std::string_view text, Style style, bool endsLine);
  // Goes on to the margin of the next line, if this one lacks that many columns.
  void makeRoom(size_t columns);
  // These take text that is already escaped.
  void put(std::string_view text, size_t width);
  void fold(std::string_view text, size_t spare);
  void cell(std::string_view text, size_t width, size_t start);
  void beginStyle(Style style);
  void endStyle(Style style);

  Buffer& buffer_;
  Screen screen_;
  size_t column_ = 0;
  size_t gap_ = 0;     // Spaces that are owed before the next word, unless it starts a new line.
  size_t margin_ = 0;  // Where this line continues.
};

// The columns that `text` takes once it is escaped.
size_t displayWidth(std::string_view text);

// The line as a terminal of that width shows it, with no last newline.
std::string folded(std::string_view line, size_t width);

// Rows whose columns line up. A very wide cell pushes the rest of its row along, and the last cell that a row fills
// widens no column. On a terminal, a row that does not fit continues at an indent that is the same for every row.
class Table {
public:
  explicit Table(size_t indent = 2) : indent_(indent) {}

  void add(std::initializer_list<std::string_view> cells, Style style = Style::Plain);
  void write(TextWriter& text) const;
  // With its heading, or not at all if it has no rows.
  void writeSection(TextWriter& text, std::string_view title) const;

private:
  struct Cell {
    uint32_t size, width;
  };

  std::vector<size_t> columnStarts(size_t widest) const;

  size_t indent_;
  // End to end, since a table can have a million rows.
  std::string text_;
  std::vector<Cell> cells_;
  std::vector<std::pair<uint8_t, Style>> rows_;  // With the number of cells in each.
  std::vector<size_t> widths_;                   // Of each column's widest cell.
};

// "1 class", "2 classes".
std::string counted(uint64_t count, std::string_view one, std::string_view many = {});

}  // namespace objc_isa
