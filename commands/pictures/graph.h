// A picture as Graphviz DOT.
#pragma once

#include <string>
#include <vector>

#include "decoder/support/address.h"

namespace objc_isa {

struct Graph {
  struct Node {
    std::string id;
    std::vector<std::string> lines;
    bool isBroken = false;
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

// The notes become the caption.
std::string toDot(const Graph& graph, const std::vector<std::string>& notes);
// Each node needs two lines. `direction` and `rows` are not heeded.
std::string toColumnSvg(const Graph& graph, const std::vector<std::string>& notes);

}  // namespace objc_isa
