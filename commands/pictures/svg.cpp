#include "commands/pictures/svg.h"

#include <algorithm>

#include "commands/output/escape.h"
#include "commands/output/text_writer.h"

namespace objc_isa {
namespace {

constexpr int kLetterWidth = 9;  // Of the monospaced face at 14 pixels, rounded up.
constexpr int kCaptionLetterWidth = 7;
constexpr int kLineHeight = 18;

std::string xmlText(std::string_view text) {
  std::string xml;
  for (const char letter : escaped(text)) {
    const bool isMarkup = letter == '<' || letter == '>' || letter == '&';
    xml += isMarkup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return xml;
}

}  // namespace

int SvgCanvas::widthFor(const std::vector<std::string>& lines) {
  size_t longest = 0;
  for (const std::string& line : lines) longest = std::max(longest, displayWidth(line));
  return (static_cast<int>(longest) + 2) * kLetterWidth;
}

void SvgCanvas::text(int x, int y, std::string_view content, std::string_view attributes) {
  body_ += fmt::format("<text x=\"{}\" y=\"{}\" {}>{}</text>\n", x, y, attributes, xmlText(content));
}

void SvgCanvas::box(int left, int top, int width, const std::vector<std::string>& lines, std::string_view fill,
                    bool isBroken) {
  body_ += fmt::format("<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" rx=\"8\" fill=\"{}\" stroke=\"{}\"/>\n",
                       left, top, width, kBoxHeight, fill, isBroken ? "red" : "#444");
  text(left + (width / 2), top + 20, lines[0], R"(text-anchor="middle" font-weight="bold")");
  text(left + (width / 2), top + 38, lines[1], R"(text-anchor="middle" font-size="12" fill="#555")");
}

void SvgCanvas::arrow(std::string_view path, bool isDashed, bool isBroken) {
  body_ +=
      fmt::format("<path d=\"{0}\" fill=\"none\" stroke=\"{1}\" stroke-width=\"1.4\"{2} marker-end=\"url(#{1})\"/>\n",
                  path, isBroken ? "red" : "black", isDashed ? R"( stroke-dasharray="5 4")" : "");
}

std::string SvgCanvas::finish(int right, int bottom, std::string legend, std::vector<std::string> captions) {
  captions.insert(captions.begin(), std::move(legend));
  int width = right + kMargin;
  int y = bottom + 14;
  for (const std::string& caption : captions) {
    y += kLineHeight;
    text(kMargin, y, caption, R"(font-size="11" fill="#555")");
    width = std::max(width, (2 * kMargin) + (static_cast<int>(displayWidth(caption)) * kCaptionLetterWidth));
  }
  std::string markers;
  for (const char* colour : {"black", "red"}) {
    markers += fmt::format(
        R"(<marker id="{0}" viewBox="0 0 10 10" refX="10" refY="5" markerWidth="7" markerHeight="7" orient="auto"><path d="M0 0L10 5L0 10z" fill="{0}"/></marker>)",
        colour);
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" font-family="Menlo, monospace" font-size="14">
<defs>{2}</defs>
<rect width="100%" height="100%" fill="white"/>
{3}</svg>
)",
      width, y + kMargin, markers, body_);
}

}  // namespace objc_isa
