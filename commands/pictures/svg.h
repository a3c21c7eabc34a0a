// What every picture in SVG shares.
#pragma once

#include <string>
#include <vector>

namespace objc_isa {

class SvgCanvas {
public:
  static constexpr int kMargin = 24;
  static constexpr int kBoxHeight = 48;

  // Of a box that has room for these lines.
  static int widthFor(const std::vector<std::string>& lines);

  void text(int x, int y, std::string_view content, std::string_view attributes);
  // With a title and a line under it.
  void box(int left, int top, int width, const std::vector<std::string>& lines, std::string_view fill, bool isBroken);
  void arrow(std::string_view path, bool isDashed, bool isBroken);
  // The legend and the notes go below what was drawn, which ends at `right` and `bottom`.
  std::string finish(int right, int bottom, std::string legend, std::vector<std::string> captions);

private:
  std::string body_;
};

}  // namespace objc_isa
