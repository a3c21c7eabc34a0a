#include <algorithm>
#include <array>

#include "commands/framework/command_table.h"

namespace objc_isa {
namespace {

OrError<Status> runSet(const Invocation& call) {
  std::vector<std::string>* images = call.session.host().usualImages();
  if (images == nullptr)
    return Error::badInput("set is for LLDB; in a shell, give --images to `batch` or to each command");
  TRY(call.session.options().checkImages());
  if (call.arguments["--clear"]) images->clear();
  for (const std::string& given : call.session.options().images) {
    const std::string path = std::filesystem::absolute(given).string();
    if (std::ranges::count(*images, path) == 0) images->push_back(path);
  }
  if (call.reply.isJson()) {
    call.reply.json().values("images", *images);
    return Status::Answered;
  }
  if (images->empty()) call.reply.text().line("No --images are set");
  for (const std::string& path : *images) call.reply.text().line("Every command has --images {}", path);
  return Status::Answered;
}

constexpr std::array kSetParameters{Parameter::flag("--clear", "Forget the paths that were set before")};

}  // namespace

const Command kSetCommand{"set", "In LLDB, give --images to every later command", "set --images .", kSetParameters,
                          runSet};

}  // namespace objc_isa
