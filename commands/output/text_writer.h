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

class TextWriter {
public:
  TextWriter(Buffer& buffer, Screen screen) : buffer_(buffer), screen_(screen) {}

  size_t width() const { return screen_.width; }

  void write(std::string_view text, Style style = Style::Plain);
  void endLine();
  // Many plain lines for the cost of one. Each ends at one of `ends`, where `text` has a space for the newline.
  void lines(std::string_view text, std::span<const size_t> ends);

  template <class... Args>
  void line(Style style, fmt::format_string<Args...> text, Args&&... args) {
    fmt::memory_buffer formatted;
    fmt::format_to(fmt::appender(formatted), text, std::forward<Args>(args)...);
    write({formatted.data(), formatted.size()}, style);
    endLine();
  }
  template <class... Args>
  void line(fmt::format_string<Args...> text, Args&&... args) {
    line(Style::Plain, text, std::forward<Args>(args)...);
  }
  void heading(std::string_view title);

private:
  Buffer& buffer_;
  Screen screen_;
};

// The columns that `text` takes once it is escaped.
size_t displayWidth(std::string_view text);

// Indented rows whose columns line up. On a terminal, a row that is too wide folds under itself.
class Table {
public:
  void add(std::initializer_list<std::string_view> cells, Style style = Style::Plain) { addRow(cells, style); }
  void addRow(std::span<const std::string_view> cells, Style style = Style::Plain);
  void write(TextWriter& text) const;
  // With its heading, or not at all if it has no rows.
  void writeSection(TextWriter& text, std::string_view title) const;

private:
  struct Cell {
    size_t size, width;
  };

  // End to end, since a table can have a million rows.
  std::string text_;
  std::vector<Cell> cells_;
  std::vector<std::pair<size_t, Style>> rows_;  // With the number of cells in each.
  std::vector<size_t> widths_;
};

// "1 class", "2 classes".
std::string counted(uint64_t count, std::string_view one, std::string_view many = {});

}  // namespace objc_isa
