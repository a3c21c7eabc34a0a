#include "commands/framework/command_table.h"
#include "commands/framework/send_operands.h"
#include "commands/output/prediction.h"
#include "runtime-model/analysis/dispatch/receiver_filter.h"

namespace objc_isa {
namespace {

constexpr std::array kBreakParameters{
    Parameter::required("METHOD", ValueType::Receiver, "-[Class selector] or +[Class selector]"),
};

OrError<Status> runBreak(const Invocation& call) {
  Debugger* debugger = call.session.host().debugger();
  if (debugger == nullptr || !call.session.host().hasOwnTarget() || debugger->state().isCore)
    return Error::badInput("break needs a live process in LLDB; dispatch says where a send would land without one");
  const Runtime& runtime = *TRY(call.session.runtime());
  const Send send = TRY(methodOperand(call, call.arguments.required("METHOD")));
  const PredictionView view = viewSend(call, runtime, send);
  const Prediction& prediction = view.prediction;
  if (const auto why = whyNoMethod(prediction))
    return Error::notFound("there is no method to break in, so no breakpoint is set: {}", *why);

  const bool isOwn = prediction.winner && prediction.winner->owner.address == send.receiver.classAddress;
  const auto filter = isOwn ? std::nullopt : std::optional(ReceiverFilter::of(runtime, send, prediction));
  const auto number = debugger->breakAt(*prediction.imp, filter ? &*filter : nullptr);
  if (!number) return Error::badInput("LLDB cannot set a breakpoint at {}", *prediction.imp);

  const std::string method = landingName(view);
  const std::string cls =
      refTo(runtime, send.receiver.self ? send.receiver.address : send.receiver.classAddress).label();
  if (call.reply.isJson()) {
    JsonWriter& json = call.reply.json();
    json.count("breakpoint", *number);
    json.field("method", method);
    json.field("imp", *prediction.imp);
    json.field("only_for", filter ? std::optional(cls) : std::nullopt);
  } else {
    call.reply.text().line(Style::Strong, "Breakpoint {}: {} at {}{}", *number, method, *prediction.imp,
                           filter ? fmt::format(", only for {} and its subclasses", cls) : "");
  }
  call.reply.noteAll(prediction.notes);
  return Status::Answered;
}

}  // namespace

const Command kBreakCommand{"break", "In LLDB, set a breakpoint where a send would land", "break '-[Son walk]'",
                            kBreakParameters, runBreak};

}  // namespace objc_isa
