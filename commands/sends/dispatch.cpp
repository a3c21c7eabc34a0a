#include <fmt/ranges.h>

#include "commands/framework/command_table.h"
#include "commands/framework/send_operands.h"
#include "commands/output/prediction.h"
#include "runtime-model/analysis/dispatch/category_methods.h"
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

// On files, a misspelt selector is only unknown, since a library that is not among them may have it.
bool isInNoFile(const Runtime& runtime, const Send& send, const Prediction& prediction) {
  return !runtime.process().hasRun() && prediction.outcome == Outcome::Unknown && send.receiver.cls &&
         !methodFrom(runtime, send.receiver.cls->address(), send.selector);
}

// -[Class selector], where the class is in a library that is not among the files, and they add that method to it.
std::optional<StoppedSend> sendToExternalClass(const Invocation& call, const Runtime& runtime) {
  const auto& operand = call.arguments["RECEIVER"];
  const auto name = operand ? parseMethodName(*operand) : std::nullopt;
  if (!name || call.arguments["SELECTOR"] || call.arguments["--super"]) return std::nullopt;
  const Process& process = runtime.process();
  const Address address = process.source().externalClass(name->cls);
  if (process.externalAt(address) == nullptr) return std::nullopt;
  ExternalSymbol cls = *process.externalAt(address);
  cls.isMetaclass = name->isClassMethod;
  StoppedSend named;
  named.send.selector = name->selector;
  const std::vector<CategoryMethod> methods = categoryMethodsOn(runtime, cls, named.send.selector);
  if (methods.empty()) return std::nullopt;
  named.send.receiver.kind = cls.isMetaclass ? ObjectKind::Class : ObjectKind::Instance;
  named.send.receiver.reason = "continues in " + cls.label();
  call.reply.note(fmt::format("{} is in {}: supply that with --images", cls.name, cls.libraryName()));
  for (const CategoryMethod& method : methods) call.reply.note(method.attachment());
  return named;
}

OrError<Status> runDispatch(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const auto named = sendOperands(call);
  const auto send = named ? std::optional(*named) : sendToExternalClass(call, runtime);
  if (!send) return named.failure();
  const StoppedSend& stopped = *send;
  if (!stopped.where.empty()) {
    call.reply.isJson() ? call.reply.json().field("stopped", stopped.where)
                        : call.reply.text().line(Style::Faint, "The thread is {}.", stopped.where);
  }
  const PredictionView view = viewSend(call, runtime, stopped.send);
  const Prediction& prediction = view.prediction;
  const bool hasRun = runtime.process().hasRun();
  call.reply.noteAll(prediction.notes);
  if (call.reply.isJson() && prediction.outcome == Outcome::Unknown) call.reply.note(prediction.reason);
  call.reply.isJson() ? writePredictionJson(call.reply.json(), view)
                      : writePredictionText(call.reply.text(), view, hasRun);
  const bool hasNoMethod = prediction.outcome == Outcome::Resolver || prediction.outcome == Outcome::Forward;
  if (const auto& cls = stopped.send.receiver.cls; hasNoMethod && cls && !call.isInBatch) {
    if (const auto why = whyHiddenFromObjc(*cls, stopped.send.selector)) call.reply.note(*why);
  }
  if (!call.isInBatch && !call.reply.isJson() && (hasNoMethod || isInNoFile(runtime, stopped.send, prediction)))
    noteNearMiss(call.reply, runtime, stopped.send);
  return Status::Answered;
}

}  // namespace

const Command kDispatchCommand{"dispatch", "Predict which code a message would run, step by step",
                               "dispatch 0x6000012058a0 speak", kSendParameters, runDispatch};

}  // namespace objc_isa
