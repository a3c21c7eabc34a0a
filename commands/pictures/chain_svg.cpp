#include <algorithm>
#include <map>

#include "commands/pictures/chain_pictures.h"
#include "commands/pictures/svg.h"

namespace objc_isa {
namespace {

constexpr int kMargin = SvgCanvas::kMargin;
constexpr int kBoxHeight = SvgCanvas::kBoxHeight;
constexpr int kRowGap = 44;
constexpr int kColumnGap = 70;
constexpr int kRailGap = 36;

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
    for (const Graph::Node& node : graph_.nodes) boxWidth_ = std::max(boxWidth_, SvgCanvas::widthFor(node.lines));
  }

  std::string draw(const std::vector<std::string>& captions) {
    for (const Graph::Node& node : graph_.nodes) drawNode(node);
    for (const Graph::Edge& edge : graph_.edges) drawEdge(edge);
    return canvas_.finish(left({lastColumn_, 0}) + boxWidth_ + (3 * kRailGap), top({0, lastRow_}) + kBoxHeight,
                          captions);
  }

private:
  int left(Box box) const { return kMargin + (box.column * (boxWidth_ + kColumnGap)); }
  static int top(Box box) { return (box.row * (kBoxHeight + kRowGap)) - kMargin; }

  void drawNode(const Graph::Node& node) {
    constexpr std::array kFills{"#eef6ee", "#e8f0fb", "#fdf3e3"};
    const Box box = boxes_[node.id];
    canvas_.box(left(box), top(box), boxWidth_, node.lines,
                kFills.at(static_cast<size_t>(box.column + 2 - lastColumn_)), node.isBroken);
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

  Graph graph_;
  std::map<std::string, Box> boxes_;
  int lastRow_ = 0;
  int lastColumn_ = 0;
  int boxWidth_ = 0;
  SvgCanvas canvas_;
};

}  // namespace

std::string chainSvg(std::optional<Address> instance, const Chain& chain, const std::vector<std::string>& notes) {
  std::vector<std::string> captions{"Dashed: isa. Solid: superclass."};
  captions.insert(captions.end(), notes.begin(), notes.end());
  return ChainCanvas(instance, chain).draw(captions);
}

}  // namespace objc_isa
