#include "commands/framework/send_operands.h"

#include "commands/framework/operands.h"

namespace objc_isa {
namespace {

Error badMethodName() {
  return Error::badInput("write a method as -[Class selector] or +[Class selector], with nothing after it");
}

OrError<Send> sendFromOperands(const Invocation& call, const Runtime& runtime) {
  const std::string_view receiver = call.arguments.required("RECEIVER");
  if (isMethodName(receiver)) return call.arguments["SELECTOR"] ? badMethodName() : methodOperand(call, receiver);
  if (receiver.starts_with('['))
    return Error::badInput("leave out the brackets, or write a method as -[Class selector] or +[Class selector]");
  if (!call.arguments["SELECTOR"])
    return Error::badInput("a send needs a selector after the receiver, or else -[Class selector]");
  const uint64_t word = TRY(wordOperand(call, receiver));
  return Send{identify(runtime, word), TRY(selectorOperand(call, call.arguments.required("SELECTOR"))), std::nullopt};
}

// A class method's `super` starts among the metaclasses, which a class's name alone does not say.
OrError<Class> callerOfSuper(const Invocation& call, const Identity& receiver, std::string_view operand) {
  const Class caller = TRY(readableClassOperand(call, operand));
  const bool isByName = operand == caller.ref().name || operand == caller.ref().label();
  if (!receiver.self || !isByName) return caller;
  const auto metaclass = Class::read(caller.runtime(), caller.isa());
  if (metaclass) return *metaclass;
  return Error::notFound("cannot read the metaclass of {}: {}", operand,
                         caller.runtime().process().explain(metaclass.failure()));
}

OrError<StoppedSend> sendAtStop(const Invocation& call, const Runtime& runtime) {
  return findStoppedSend(runtime, [&](std::string_view name) {
    const auto value = wordOperand(call, fmt::format("${}", name));
    return value ? std::optional(*value) : std::nullopt;
  });
}

}  // namespace

std::optional<MethodName> parseMethodName(std::string_view text) {
  const size_t space = text.find(' ');
  if (!isMethodName(text) || !text.ends_with(']') || space == std::string_view::npos || space + 2 >= text.size())
    return std::nullopt;
  return MethodName{text.front() == '+', text.substr(2, std::min(space, text.find('(')) - 2),
                    text.substr(space + 1, text.size() - space - 2)};
}

OrError<Send> methodOperand(const Invocation& call, std::string_view name) {
  const auto method = parseMethodName(name);
  if (!method) return badMethodName();
  const Class cls = TRY(readableClassOperand(call, method->cls));
  return Send{method->isClassMethod ? identify(cls.runtime(), cls.address().value()) : anyInstanceOf(cls),
              method->selector, std::nullopt};
}

OrError<StoppedSend> sendOperands(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  StoppedSend named;
  if (call.arguments["RECEIVER"]) {
    named.send = TRY(sendFromOperands(call, runtime));
  } else if (auto stopped = sendAtStop(call, runtime)) {
    named = std::move(*stopped);
  } else {
    return Error::notFound("{}; name a receiver and a selector, such as $arg1 $arg2", stopped.failure().message);
  }
  if (const auto& caller = call.arguments["--super"])
    named.send.superOf = TRY(callerOfSuper(call, named.send.receiver, *caller));
  return named;
}

PredictionView viewSend(const Invocation& call, const Runtime& runtime, const Send& send) {
  const size_t sender = call.thread ? *call.thread - 1 : call.session.selectedThread().value_or(0);
  return viewPrediction(runtime, send, sender, call.reply.isJson() ? Detail::Answer : Detail::Everything);
}

OrError<std::string> objectOrDefault(const Invocation& call, const std::optional<std::string>& operand) {
  if (operand) return *operand;
  if (const auto stopped = sendAtStop(call, *TRY(call.session.runtime())))
    return Address(stopped->send.receiver.word).text();
  if (const auto self = call.session.host().frameValue("self"); self && *self) return std::string("self");
  call.reply.note("with no send at hand and no `self`, this is $arg1");
  return std::string("$arg1");
}

}  // namespace objc_isa
