#include "commands/pictures/deliver.h"

#include "commands/framework/shell_words.h"
#include "commands/output/new_file.h"

namespace objc_isa {

OrError<bool> wantsPicture(const Invocation& call, bool isAsked) {
  if (!isAsked && call.arguments[kPictureFileParameter.name])
    return Error::badInput("-o is for a picture: add --dot, or --svg to a chain");
  const std::string path = call.arguments[kPictureFileParameter.name].value_or("");
  if (path.ends_with(".png") || path.ends_with(".pdf") || path.ends_with(".jpg"))
    return Error::badInput("a picture is SVG or DOT text; for {}, give the --dot output to Graphviz's dot", path);
  return isAsked;
}

OrError<Status> deliverPicture(const Invocation& call,
                               const std::function<std::string(const std::vector<std::string>&)>& render) {
  call.reply.noteAll(call.session.caveats());
  const std::string picture = render(call.reply.notes());
  const auto& path = call.arguments[kPictureFileParameter.name];
  if (!path) {
    call.reply.document(picture);
    return Status::Answered;
  }
  const auto file = TRY(NewFile::create(expandHome(*path), NewFile::Existing::Replace, NewFile::Readers::Anyone));
  file->write(asBytes(picture));
  TRY(file->commit());
  call.reply.isJson() ? call.reply.json().field("path", *path) : call.reply.text().line("Wrote {}", *path);
  return Status::Answered;
}

}  // namespace objc_isa
