#include "commands/pictures/graph.h"

#include "commands/output/escape.h"

namespace objc_isa {
namespace {

// In a label, Graphviz gives a meaning to backslashes and to character entities.
std::string dotText(const std::vector<std::string>& lines) {
  std::string text = "\"";
  for (const std::string& line : lines) {
    if (&line != lines.data()) text += "\\n";
    for (const char letter : escaped(line)) {
      if (letter == '"' || letter == '\\') text += '\\';
      text += letter == '&' ? std::string_view("&amp;") : std::string_view(&letter, 1);
    }
  }
  return text + '"';
}

}  // namespace

std::string toDot(const Graph& graph, const std::vector<std::string>& notes) {
  constexpr std::string_view kBroken = ", color=red, fontcolor=red";
  std::string dot = fmt::format("digraph {{\n  rankdir={};\n  graph [fontname=Helvetica, fontsize=10, label={}];\n",
                                graph.direction, dotText(notes));
  dot += "  node [shape=box, style=rounded, fontname=Helvetica];\n  edge [fontname=Helvetica, fontsize=10];\n";
  for (const Graph::Node& node : graph.nodes) {
    dot += fmt::format("  {} [label={}{}];\n", dotText({node.id}), dotText(node.lines), node.isBroken ? kBroken : "");
  }
  for (const Graph::Edge& edge : graph.edges) {
    dot += fmt::format("  {} -> {} [label={}{}{}];\n", dotText({edge.from}), dotText({edge.to}), dotText({edge.label}),
                       edge.isDashed ? ", style=dashed" : "", edge.isBroken ? kBroken : "");
  }
  for (const std::vector<std::string>& row : graph.rows) {
    dot += "  { rank=same;";
    for (const std::string& id : row) dot += fmt::format(" {};", dotText({id}));
    dot += " }\n";
  }
  return dot + "}\n";
}

}  // namespace objc_isa
