// What the commands that can draw have in common.
#pragma once

#include "commands/framework/outputs.h"
#include "commands/pictures/graph.h"

namespace objc_isa {

constexpr Parameter kSvgParameter = Parameter::flag("--svg", "Write a picture, as SVG");
constexpr Parameter kDotParameter = Parameter::flag("--dot", "Write a picture, as Graphviz DOT");
constexpr Parameter kPictureFileParameter = Parameter::option(
    "-o,--output", "FILE", ValueType::Path, "Where to write the picture; its ending can stand for the format");

// By an option, or else by the file's ending. Fails if there is a file but no picture to put in it.
OrError<bool> wantsPicture(const Invocation& call);

// The notes so far become its caption, since they have no other place. `toSvg` is for a command that takes --svg.
OrError<Status> deliverPicture(const Invocation& call, const Graph& graph, decltype(&toDot) toSvg = nullptr);

}  // namespace objc_isa
