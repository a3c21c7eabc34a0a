#include "commands/pictures/deliver.h"

namespace objc_isa {
namespace {

enum class Picture : uint8_t { None, Svg, Dot };

OrError<Picture> pictureWanted(const Invocation& call) {
  const std::string_view path = call.arguments.required(kPictureFileParameter.name);
  const bool hasSvg = call.arguments.has(kSvgParameter.name);
  if (path.ends_with(".png") || path.ends_with(".pdf") || path.ends_with(".jpg"))
    return Error::badInput("a picture is SVG or DOT text; for {}, give the --dot output to Graphviz's dot", path);
  if (call.arguments[kDotParameter.name]) return Picture::Dot;
  if (hasSvg && (call.arguments[kSvgParameter.name] || path.ends_with(".svg"))) return Picture::Svg;
  if (path.ends_with(".dot") || path.ends_with(".gv")) return Picture::Dot;
  if (path.empty()) return Picture::None;
  return Error::badInput("-o is for a picture: add --dot{}",
                         hasSvg ? " or --svg" : ", from which Graphviz's dot makes any other format");
}

}  // namespace

OrError<bool> wantsPicture(const Invocation& call) { return TRY(pictureWanted(call)) != Picture::None; }

OrError<Status> deliverPicture(const Invocation& call, const Graph& graph, decltype(&toDot) toSvg) {
  call.reply.noteAll(call.session.caveats());
  const bool isSvg = TRY(pictureWanted(call)) == Picture::Svg;
  const std::string picture =
      signedText((isSvg ? toSvg : toDot)(graph, call.reply.notes()), isSvg ? Comments::Xml : Comments::C);
  const auto& path = call.arguments[kPictureFileParameter.name];
  if (!path || isStandardOutput(*path)) {
    call.reply.document(picture);
    return Status::Answered;
  }
  TRY(writeSigned(call, *path, picture));
  call.reply.isJson() ? call.reply.json().field("path", *path) : call.reply.text().line("Wrote {}", *path);
  return Status::Answered;
}

}  // namespace objc_isa
