#include "runtime-model/analysis/capture/capture.h"

#include "commands/framework/command_table.h"
#include "commands/framework/outputs.h"

namespace objc_isa {
namespace {

OrError<Status> runCapture(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const std::filesystem::path path = call.arguments.required("FILE");
  const CaptureScope scope = call.arguments["--heap"] ? CaptureScope::WholeHeap : CaptureScope::Reachable;
  const auto file = TRY(createOutput(call, path, NewFile::Readers::Owner));
  const Captured saved = TRY(capture(runtime, scope, [&](Bytes bytes) { file->write(bytes); }));
  TRY(file->commit());
  const uint64_t size = file->size();
  if (saved.unreadableBytes != 0) {
    call.reply.note(
        fmt::format("{} bytes of memory could not be read, and are unknown in the file", saved.unreadableBytes));
  }
  if (saved.cleanBytes != 0)
    call.reply.note("only the pages that the system lists as written to were saved, and it may omit compressed ones");

  if (call.reply.isJson()) {
    JsonWriter& json = call.reply.json();
    json.field("path", path.string());
    json.count("bytes", size);
    json.count("threads", saved.threads);
    json.field("whole_heap", scope == CaptureScope::WholeHeap);
    json.count("unreadable_bytes", saved.unreadableBytes);
    return Status::Answered;
  }
  TextWriter& text = call.reply.text();
  text.line(Style::Strong, "Saved {}: {:.1f} MB", path.string(), static_cast<double>(size) / 1e6);
  text.line("It holds the runtime's data, {} and {}. Treat it as you would the user's data.",
            counted(saved.threads, "thread"),
            scope == CaptureScope::WholeHeap ? "the heap" : "the objects that stacks and globals lead to");
  return Status::Answered;
}

constexpr std::array kCaptureParameters{
    Parameter::required("FILE", ValueType::Path, "The core to write; only you will be able to read it"),
    Parameter::flag("--heap", "Save the whole heap, which `heap`, `instances`, `refs` and `cycles` need"),
    Parameter::flag("--force", "Replace the file if it exists"),
};

}  // namespace

const Command kCaptureCommand{"capture", "Save a small core with all that the commands need", "capture ~/app.core",
                              kCaptureParameters, runCapture};

}  // namespace objc_isa
