#include "runtime-model/analysis/dispatch/step.h"

#include "commands/framework/command_table.h"
#include "commands/framework/send_operands.h"
#include "commands/output/prediction.h"

namespace objc_isa {
namespace {

void writeArrival(Reply& reply, const Arrival& arrival, const std::string& method, Address imp) {
  if (reply.isJson()) {
    JsonWriter& json = reply.json();
    json.field("held", arrival.kind == Arrival::Kind::Elsewhere
                           ? std::nullopt
                           : std::optional(arrival.kind == Arrival::Kind::Predicted));
    json.field("method", method);
    json.field("imp", imp);
    json.field("pc", arrival.pc);
    if (arrival.kind == Arrival::Kind::Elsewhere) reply.note("the process stopped for another reason first");
    return;
  }
  TextWriter& text = reply.text();
  switch (arrival.kind) {
  case Arrival::Kind::Predicted:
    return text.line(Style::Strong, "✓ The prediction held: stopped in {} at {}", method, imp);
  case Arrival::Kind::Returned:
    return text.line(Style::Bad,
                     "✗ The prediction did not hold: the send returned to {} without going straight to {} at {}",
                     arrival.pc.value_or(Address()), method, imp);
  case Arrival::Kind::Elsewhere: break;
  }
  const std::string event = arrival.pc ? fmt::format("stopped at {} for another reason", *arrival.pc) : "ended";
  text.line(Style::Caution, "Unknown: the process {} before it reached {} at {}", event, method, imp);
}

OrError<Status> runStep(const Invocation& call) {
  Debugger* debugger = call.session.host().debugger();
  if (debugger == nullptr || debugger->state().isCore) return Error::badInput("step needs a live process in LLDB");
  const Runtime& runtime = *TRY(call.session.runtime());
  const StoppedSend stopped = TRY(sendOperands(call));
  const PredictionView view = viewSend(call, runtime, stopped.send);
  if (const auto why = whyNoMethod(view.prediction))
    return Error::notFound("there is no method to run to, so the process stays where it is: {}", *why);
  const Address imp = *view.prediction.imp;
  writeArrival(call.reply, TRY(runToMethod(*debugger, runtime.abi(), stopped, imp)), landingName(view), imp);
  return Status::Answered;
}

}  // namespace

const Command kStepCommand{"step", "In LLDB, run to the predicted method and check the prediction", "step",
                           kSendParameters, runStep};

}  // namespace objc_isa
