#include <algorithm>
#include <map>

#include "commands/output/escape.h"
#include "commands/output/text_writer.h"
#include "commands/pictures/chain_pictures.h"

namespace objc_isa {
namespace {

constexpr int kMargin = 24;
constexpr int kBoxHeight = 48;
constexpr int kRowGap = 44;
constexpr int kColumnGap = 70;
constexpr int kLetterWidth = 9;  // Of the monospaced face at 14 pixels, rounded up.
constexpr int kCaptionLetterWidth = 7;
constexpr int kLineHeight = 18;
constexpr int kRailGap = 36;

std::string xmlText(std::string_view text) {
  std::string xml;
  for (const char letter : escaped(text)) {
    const bool isMarkup = letter == '<' || letter == '>' || letter == '&';
    xml += isMarkup ? fmt::format("&#{};", static_cast<int>(letter)) : std::string(1, letter);
  }
  return xml;
}

struct Box {
  int column = 0;
  int row = 0;  // From the top, where the root is.
};

class ChainCanvas {
public:
  ChainCanvas(std::optional<Address> instance, const Chain& chain) : graph_(chainGraph(instance, chain)) {
    const int classColumn = instance ? 1 : 0;
    const bool leavesFiles = chain.beyond && chain.external != nullptr;
    int row = static_cast<int>(chain.rows.size()) + (leavesFiles ? 1 : 0);
    lastRow_ = row;
    if (instance) boxes_[instance->text()] = {0, row};
    for (const Chain::Row& each : chain.rows) {
      boxes_[each.cls.cls.address.text()] = {classColumn, row};
      if (each.metaclass && !chain.isBroken(each.cls.cls.address, Link::Isa))
        boxes_[each.metaclass->cls.address.text()] = {classColumn + 1, row};
      --row;
    }
    if (leavesFiles) boxes_[chain.beyond->address.text()] = {classColumn, 1};
    boxes_["nil"] = {classColumn, 0};
    lastColumn_ = classColumn + 1;
    for (const Graph::Node& node : graph_.nodes) {
      for (const std::string& line : node.lines)
        boxWidth_ = std::max(boxWidth_, (static_cast<int>(displayWidth(line)) + 2) * kLetterWidth);
    }
  }

  std::string draw(const std::vector<std::string>& captions) {
    for (const Graph::Node& node : graph_.nodes) drawNode(node);
    for (const Graph::Edge& edge : graph_.edges) drawEdge(edge);
    int width = left({lastColumn_, 0}) + boxWidth_ + (3 * kRailGap) + kMargin;
    int y = top({0, lastRow_}) + kBoxHeight + 14;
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

private:
  int left(Box box) const { return kMargin + (box.column * (boxWidth_ + kColumnGap)); }
  static int top(Box box) { return (box.row * (kBoxHeight + kRowGap)) - kMargin; }

  void text(int x, int y, std::string_view content, std::string_view attributes) {
    body_ += fmt::format("<text x=\"{}\" y=\"{}\" {}>{}</text>\n", x, y, attributes, xmlText(content));
  }

  void drawNode(const Graph::Node& node) {
    constexpr std::array kFills{"#eef6ee", "#e8f0fb", "#fdf3e3"};
    const Box box = boxes_[node.id];
    const int middle = left(box) + (boxWidth_ / 2);
    body_ += fmt::format("<rect x=\"{}\" y=\"{}\" width=\"{}\" height=\"{}\" rx=\"8\" fill=\"{}\" stroke=\"{}\"/>\n",
                         left(box), top(box), boxWidth_, kBoxHeight,
                         kFills.at(static_cast<size_t>(box.column + 2 - lastColumn_)), node.isBroken ? "red" : "#444");
    text(middle, top(box) + 20, node.lines[0], R"(text-anchor="middle" font-weight="bold")");
    text(middle, top(box) + 38, node.lines[1], R"(text-anchor="middle" font-size="12" fill="#555")");
  }

  // Neighbours are joined directly. Any other link leaves by the right and comes back in.
  std::string route(const Graph::Edge& edge, Box from, Box to) const {
    const int right = left(from) + boxWidth_;
    const int middle = left(from) + (boxWidth_ / 2);
    const int level = top(from) + (kBoxHeight / 2);
    if (edge.isDashed && to.row == from.row && to.column == from.column + 1)
      return fmt::format("M{} {}H{}", right, level, left(to));
    if (!edge.isDashed && to.row == from.row - 1 && to.column == from.column)
      return fmt::format("M{} {}V{}", middle, top(from), top(to) + kBoxHeight);
    if (!edge.isDashed && to.row == from.row && to.column == from.column - 1) {
      return fmt::format("M{} {}v-22H{}v22", middle, top(from), left(to) + boxWidth_ - 24);
    }
    const int rail = right + (edge.isBroken ? kRailGap * 3 / 2 : kRailGap);
    const int arrival = top(to) + (edge.isBroken ? kBoxHeight - 8 : 10);
    return fmt::format("M{} {}H{}V{}H{}", right, edge.isDashed ? level : level + 8, rail, arrival,
                       left(to) + boxWidth_);
  }

  void drawEdge(const Graph::Edge& edge) {
    const Box from = boxes_[edge.from];
    const auto to = boxes_.find(edge.to);
    const bool isToNil = edge.to == "nil" && !edge.isBroken;
    std::string path;
    if (to != boxes_.end() && (edge.to != "nil" || isToNil)) {
      path = route(edge, from, to->second);
      if (isToNil) text(left(from) + (boxWidth_ / 2), kBoxHeight - kMargin - 6, "nil", R"(text-anchor="middle")");
    } else {
      // It leaves the picture, so it ends in the address that it holds.
      const int x = left(from) + (edge.isDashed ? boxWidth_ - 24 : 24);
      path = fmt::format("M{} {}v-22", x, top(from));
      text(x, top(from) - 26, edge.to,
           fmt::format(R"(text-anchor="middle" font-size="11" fill="{}")", edge.isBroken ? "red" : "#555"));
    }
    body_ +=
        fmt::format("<path d=\"{0}\" fill=\"none\" stroke=\"{1}\" stroke-width=\"1.4\"{2} marker-end=\"url(#{1})\"/>\n",
                    path, edge.isBroken ? "red" : "black", edge.isDashed ? R"( stroke-dasharray="5 4")" : "");
  }

  Graph graph_;
  std::map<std::string, Box> boxes_;
  int lastRow_ = 0;
  int lastColumn_ = 0;
  int boxWidth_ = 0;
  std::string body_;
};

}  // namespace

std::string chainSvg(std::optional<Address> instance, const Chain& chain, const std::vector<std::string>& notes) {
  std::vector<std::string> captions{"Dashed: isa. Solid: superclass."};
  captions.insert(captions.end(), notes.begin(), notes.end());
  return ChainCanvas(instance, chain).draw(captions);
}

}  // namespace objc_isa
