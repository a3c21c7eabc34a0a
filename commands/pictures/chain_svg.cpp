#include <algorithm>
#include <map>

#include "commands/pictures/graph.h"
#include "commands/pictures/svg.h"

namespace objc_isa {
namespace {

constexpr int kMargin = SvgCanvas::kMargin;
constexpr int kBoxHeight = SvgCanvas::kBoxHeight;
constexpr int kRowGap = 44;
constexpr int kColumnGap = 70;
constexpr int kRailGap = 36;

class ChainCanvas {
public:
  explicit ChainCanvas(const Graph& graph) : graph_(graph) {
    for (const Graph::Node& node : graph.nodes) {
      boxes_[node.id] = node;
      firstColumn_ = std::min(firstColumn_, node.column);
      boxWidth_ = std::max(boxWidth_, SvgCanvas::widthFor(node.lines));
    }
    boxes_["nil"].column = 1;
  }

  std::string draw(const std::vector<std::string>& notes) {
    constexpr std::array kFills{"#eef6ee", "#e8f0fb", "#fdf3e3"};
    int bottom = top({});
    for (const Graph::Node& node : graph_.nodes) {
      canvas_.box(left(node), top(node), boxWidth_, node.lines, kFills.at(static_cast<size_t>(node.column)),
                  node.isBroken);
      bottom = std::max(bottom, top(node));
    }
    for (const Graph::Edge& edge : graph_.edges) drawEdge(edge);
    return canvas_.finish(left({"", {}, false, 2}) + boxWidth_ + (3 * kRailGap), bottom + kBoxHeight,
                          "Dashed: isa. Solid: superclass.", notes);
  }

private:
  int left(const Graph::Node& box) const { return kMargin + ((box.column - firstColumn_) * (boxWidth_ + kColumnGap)); }
  static int top(const Graph::Node& box) { return (box.row * (kBoxHeight + kRowGap)) - kMargin; }

  // Neighbours are joined directly. Any other link leaves by the right and comes back in.
  std::string route(const Graph::Edge& edge, const Graph::Node& from, const Graph::Node& to) const {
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
    const Graph::Node& from = boxes_[edge.from];
    const auto to = boxes_.find(edge.to);
    const bool isToNil = edge.to == "nil" && !edge.isBroken;
    std::string path;
    if (to != boxes_.end() && (edge.to != "nil" || isToNil)) {
      path = route(edge, from, to->second);
      if (isToNil)
        canvas_.text(left(from) + (boxWidth_ / 2), kBoxHeight - kMargin - 6, "nil", R"(text-anchor="middle")");
    } else {
      // It leaves the picture, so it ends in the address that it holds.
      const int x = left(from) + (edge.isDashed ? boxWidth_ - 24 : 24);
      path = fmt::format("M{} {}v-22", x, top(from));
      canvas_.text(x, top(from) - 26, edge.to,
                   fmt::format(R"(text-anchor="middle" font-size="11" fill="{}")", edge.isBroken ? "red" : "#555"));
    }
    canvas_.arrow(path, edge.isDashed, edge.isBroken);
  }

  const Graph& graph_;
  std::map<std::string, Graph::Node> boxes_;
  int firstColumn_ = 1;
  int boxWidth_ = 0;
  SvgCanvas canvas_;
};

}  // namespace

std::string toChainSvg(const Graph& graph, const std::vector<std::string>& notes) {
  return ChainCanvas(graph).draw(notes);
}

}  // namespace objc_isa
