// A picture, and the forms that it can be written in.
#pragma once

#include <string>
#include <vector>

#include "runtime-model/analysis/classes/chain.h"

namespace objc_isa {

struct Graph {
  struct Node {
    std::string id;
    std::vector<std::string> lines;
    bool isBroken = false;
    int column = 0;  // In a chain: 0 for the instance, 1 for a class and 2 for a metaclass.
    int row = 0;     // In a chain, from nil at the top.
  };

  struct Edge {
    std::string from;
    std::string to;
    std::string label;
    bool isDashed = false;
    bool isBroken = false;
  };

  const char* direction = "TB";  // Graphviz's rankdir: the way that the edges run.
  std::vector<Node> nodes;
  std::vector<Edge> edges;
  std::vector<std::vector<std::string>> rows;  // Nodes to be drawn side by side.
};

// The classic diagram: instance, classes and metaclasses in three columns, with isa dashed, superclass
// solid and broken links red. Each link is drawn to where it really points.
Graph chainGraph(std::optional<Address> instance, const Chain& chain);

// The notes become the caption.
std::string toDot(const Graph& graph, const std::vector<std::string>& notes);
std::string toChainSvg(const Graph& graph, const std::vector<std::string>& notes);
// Each node needs two lines. `direction` and `rows` are not heeded.
std::string toColumnSvg(const Graph& graph, const std::vector<std::string>& notes);

}  // namespace objc_isa
