#include "commands/command_table.h"
#include "commands/framework/operands.h"
#include "commands/output/prediction.h"

namespace objc_isa {
namespace {

bool isMethodName(std::string_view operand) { return operand.starts_with("-[") || operand.starts_with("+["); }

// -[Class selector] is a send to any instance, and +[Class selector] one to the class. A category is ignored.
OrError<Send> sendFromMethodName(const Invocation& call, const Runtime& runtime, std::string_view name) {
  const size_t space = name.find(' ');
  if (!name.ends_with(']') || space == std::string_view::npos || space + 2 >= name.size() ||
      call.arguments["SELECTOR"]) {
    return Error::badInput("write a method as -[Class selector] or +[Class selector], with nothing after it");
  }
  const Class cls = TRY(readableClassOperand(call, name.substr(2, std::min(space, name.find('(')) - 2)));
  const std::string_view selector = name.substr(space + 1, name.size() - space - 2);
  return Send{name.front() == '-' ? anyInstanceOf(cls) : identify(runtime, cls.address().value()), selector,
              std::nullopt};
}

OrError<Send> sendFromOperands(const Invocation& call, const Runtime& runtime) {
  const std::string_view receiver = call.arguments.required("RECEIVER");
  if (isMethodName(receiver)) return sendFromMethodName(call, runtime, receiver);
  if (!call.arguments["SELECTOR"])
    return Error::badInput("dispatch needs a selector after the receiver, or else -[Class selector]");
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
                         caller.runtime().target().explain(metaclass.failure()));
}

OrError<Status> runDispatch(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  Send send = TRY(sendFromOperands(call, runtime));
  if (const auto& caller = call.arguments["--super"]) send.superOf = TRY(callerOfSuper(call, send.receiver, *caller));
  writePrediction(call.reply, runtime, send, predict(runtime, send));
  return Status::Answered;
}

constexpr std::array kDispatchParameters{
    Parameter{Parameter::Kind::Required, "RECEIVER",
              "An object; a class name means the class object. Or -[Class selector], for any instance"},
    Parameter{Parameter::Kind::Optional, "SELECTOR", "A selector's name, or a register or address that holds a SEL"},
    Parameter{Parameter::Kind::Option, "--super", "Send to super, from a method of this class", "CLASS"},
};

}  // namespace

const Command kDispatchCommand{"dispatch", "Predict which code a message would run, step by step",
                               "dispatch 0x6000012058a0 speak", kDispatchParameters, runDispatch};

}  // namespace objc_isa
