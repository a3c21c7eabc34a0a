#include "commands/framework/command_table.h"
#include "commands/framework/operands.h"
#include "commands/output/symbols.h"
#include "runtime-model/analysis/crash/backtrace.h"

namespace objc_isa {
namespace {

// Twice what a main thread's stack can hold.
constexpr uint64_t kMostFrames = uint64_t{1} << 20;

OrError<Status> runBacktrace(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const Thread& thread = *TRY(threadInQuestion(call));
  const size_t limit = std::min(call.arguments.limit(), kMostFrames);
  std::vector<crash::StackFrame> frames = crash::backtrace(runtime, thread, limit + 1);
  if (frames.size() > limit) {
    frames.pop_back();
    call.reply.note("there are more frames; --limit 0 lists them all");
  }
  if (call.reply.isJson()) {
    JsonWriter& json = call.reply.json();
    json.count("thread", thread.index + 1);
    json.objects("frames", frames, [&](const crash::StackFrame& frame) {
      json.field("pc", frame.code.address);
      symbolFields(json, frame.code);
    });
    return Status::Answered;
  }
  call.reply.text().line(Style::Strong, "Thread {} of {}", thread.index + 1, runtime.process().threads().size());
  Table table;
  for (size_t index = 0; index < frames.size(); ++index) {
    const Symbol& code = frames[index].code;
    table.add({fmt::to_string(index), code.address.text(), code.image != nullptr ? code.place() : "in no image"});
  }
  table.write(call.reply.text());
  return Status::Answered;
}

constexpr std::array kBacktraceParameters{Parameter::limit("200")};

}  // namespace

const Command kBacktraceCommand{"bt", "Show a thread's stack, with names for stripped methods", "bt --thread 2",
                                kBacktraceParameters, runBacktrace};

}  // namespace objc_isa
