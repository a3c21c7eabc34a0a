#include "commands/command_table.h"
#include "commands/framework/send_operands.h"
#include "commands/output/prediction.h"

namespace objc_isa {
namespace {

OrError<Status> runDispatch(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const StoppedSend stopped = TRY(sendOperands(call));
  if (!stopped.where.empty()) {
    call.reply.isJson() ? call.reply.json().field("stopped", stopped.where)
                        : call.reply.text().line(Style::Faint, "The thread is {}.", stopped.where);
  }
  writePrediction(call.reply, runtime, stopped.send, predict(runtime, stopped.send));
  return Status::Answered;
}

}  // namespace

const Command kDispatchCommand{"dispatch", "Predict which code a message would run, step by step",
                               "dispatch 0x6000012058a0 speak", kSendParameters, runDispatch};

}  // namespace objc_isa
