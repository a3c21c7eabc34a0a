// A box to a row, in the order given. A link to the next box goes straight down, and any other by a rail on the right
// that all links to one box share. Paths and rings read from top to bottom, and no label can cross another.
#include <algorithm>
#include <unordered_map>
#include <utility>

#include "commands/pictures/graph.h"
#include "commands/pictures/svg.h"

namespace objc_isa {

std::string toColumnSvg(const Graph& graph, const std::vector<std::string>& notes) {
  constexpr int kLeft = SvgCanvas::kMargin;
  constexpr int kPitch = SvgCanvas::kBoxHeight + 36;
  constexpr int kRailPitch = 14;
  constexpr int kMostRails = 8;
  constexpr std::string_view kLabel = R"(font-size="12")";
  std::unordered_map<std::string_view, int> tops;
  int width = 0;
  for (const Graph::Node& node : graph.nodes) {
    tops.emplace(node.id, SvgCanvas::kMargin + (kPitch * static_cast<int>(tops.size())));
    width = std::max(width, SvgCanvas::widthFor(node.lines));
  }
  int labelWidth = 0;
  for (const Graph::Edge& edge : graph.edges) labelWidth = std::max(labelWidth, SvgCanvas::widthFor({edge.label}));

  SvgCanvas canvas;
  for (const Graph::Node& node : graph.nodes) canvas.box(kLeft, tops[node.id], width, node.lines, "#eef6ee", false);
  const int right = kLeft + width;
  std::unordered_map<std::string_view, int> rails;
  std::unordered_map<std::string_view, int> exits;
  std::unordered_map<std::string_view, bool> goesDown;
  for (const Graph::Edge& edge : graph.edges) {
    const int from = tops[edge.from];
    const int to = tops[edge.to];
    if (to == from + kPitch && !std::exchange(goesDown[edge.from], true)) {
      canvas.arrow(fmt::format("M{} {}V{}", kLeft + 24, from + SvgCanvas::kBoxHeight, to), edge.isDashed, false);
      canvas.text(kLeft + 32, to - 14, edge.label, kLabel);
      continue;
    }
    const int rail = rails.try_emplace(edge.to, static_cast<int>(rails.size()) % kMostRails).first->second;
    const int level = from + 28 + (16 * (exits[edge.from]++ % 2));
    canvas.arrow(fmt::format("M{} {}H{}V{}H{}", right, level, right + labelWidth + (kRailPitch * rail), to + 8, right),
                 edge.isDashed, false);
    canvas.text(right + 8, level - 4, edge.label, kLabel);
  }
  return canvas.finish(right + labelWidth + (kRailPitch * kMostRails), kPitch * static_cast<int>(tops.size()),
                       "Solid: strong. Dashed: any other.", notes);
}

}  // namespace objc_isa
