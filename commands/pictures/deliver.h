// What the commands that can draw have in common.
#pragma once

#include "commands/framework/command.h"
#include "commands/pictures/graph.h"

namespace objc_isa {

constexpr Parameter kDotParameter = Parameter::flag("--dot", "Write a picture, as Graphviz DOT");
constexpr Parameter kPictureFileParameter =
    Parameter::option("-o,--output", "FILE", ValueType::Path, "Where to write the picture, instead of the output");

// Fails if there is a file but no picture to put in it.
OrError<bool> wantsPicture(const Invocation& call, bool isAsked);

// `render` is given the notes so far, which have no other place in a picture.
OrError<Status> deliverPicture(const Invocation& call,
                               const std::function<std::string(const std::vector<std::string>&)>& render);

inline OrError<Status> deliverDot(const Invocation& call, const Graph& graph) {
  return deliverPicture(call, [&](const std::vector<std::string>& notes) { return toDot(graph, notes); });
}

}  // namespace objc_isa
