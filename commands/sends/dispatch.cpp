#include <fmt/ranges.h>

#include "commands/framework/command_table.h"
#include "commands/framework/send_operands.h"
#include "commands/output/prediction.h"
#include "runtime-model/analysis/dispatch/near_miss.h"
#include "runtime-model/analysis/dispatch/swift_members.h"

namespace objc_isa {
namespace {

void noteNearMiss(Reply& reply, const Runtime& runtime, const Send& send) {
  if (const auto method = methodOnOtherSide(send.receiver, send.selector))
    return reply.note(
        fmt::format("the receiver is {}, but there is {}", send.receiver.self ? "a class" : "an instance", *method));
  // Over a cable, a hint is not worth reading every method's name.
  if (runtime.process().source().info().isRemote) return;
  if (const auto near = nearSelectors(send.receiver, send.selector); !near.empty())
    reply.note(fmt::format("did you mean {}?", fmt::join(near, ", ")));
}

OrError<Status> runDispatch(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const StoppedSend stopped = TRY(sendOperands(call));
  if (!stopped.where.empty()) {
    call.reply.isJson() ? call.reply.json().field("stopped", stopped.where)
                        : call.reply.text().line(Style::Faint, "The thread is {}.", stopped.where);
  }
  const PredictionView view = viewSend(call, runtime, stopped.send);
  const Prediction& prediction = view.prediction;
  writePrediction(call.reply, view);
  const bool hasNoMethod = prediction.outcome == Outcome::Resolver || prediction.outcome == Outcome::Forward;
  if (const auto& cls = stopped.send.receiver.cls; hasNoMethod && cls && !call.isInBatch) {
    if (const auto why = whyHiddenFromObjc(*cls, stopped.send.selector)) call.reply.note(*why);
  }
  if (hasNoMethod && !call.isInBatch && !call.reply.isJson()) noteNearMiss(call.reply, runtime, stopped.send);
  return Status::Answered;
}

}  // namespace

const Command kDispatchCommand{"dispatch", "Predict which code a message would run, step by step",
                               "dispatch 0x6000012058a0 speak", kSendParameters, runDispatch};

}  // namespace objc_isa
