// What the commands that can draw have in common.
#pragma once

#include "commands/framework/outputs.h"
#include "commands/pictures/graph.h"

namespace objc_isa {

constexpr Parameter kSvgParameter = Parameter::flag("--svg", "Write a picture, as SVG");
constexpr Parameter kDotParameter = Parameter::flag("--dot", "Write a picture, as Graphviz DOT");
constexpr Parameter kPictureFileParameter = Parameter::option(
    "-o,--output", "FILE", ValueType::Path, "Where to write the picture; its ending can stand for the format");

enum class Picture : uint8_t { None, Svg, Dot };

// By an option, or else by the file's ending. Fails if there is a file but no picture to put in it.
OrError<Picture> pictureWanted(const Invocation& call);
inline OrError<bool> wantsPicture(const Invocation& call) { return TRY(pictureWanted(call)) != Picture::None; }

// `render` is given the notes so far, which have no other place in a picture.
OrError<Status> deliverPicture(const Invocation& call,
                               const std::function<std::string(const std::vector<std::string>&)>& render);

inline OrError<Status> deliverDot(const Invocation& call, const Graph& graph) {
  return deliverPicture(call, [&](const std::vector<std::string>& notes) { return toDot(graph, notes); });
}

}  // namespace objc_isa
