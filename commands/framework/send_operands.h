// The send or the object that a command's operands name, or else the one that the thread is stopped at.
#pragma once

#include "commands/framework/command.h"
#include "runtime-model/analysis/dispatch/prediction_view.h"
#include "runtime-model/analysis/dispatch/stopped_send.h"

namespace objc_isa {

inline constexpr std::array kSendParameters{
    Parameter::optional(
        "RECEIVER", ValueType::Receiver,
        "An object, a class, or -[Class selector] for any instance. Left out: the send that the thread is making"),
    Parameter::optional("SELECTOR", ValueType::Selector,
                        "A selector's name, or a register or address that holds a SEL"),
    Parameter::option("--super", "CLASS", ValueType::Object, "Send to super, from a method of this class"),
};

struct MethodName {
  bool isClassMethod = false;
  std::string_view cls;
  std::string_view selector;
};
// -[Class selector] or +[Class selector]. A category is ignored.
std::optional<MethodName> parseMethodName(std::string_view text);

// The first is a send to any instance, and the second one to the class.
OrError<Send> methodOperand(const Invocation& call, std::string_view name);

// With operands, only the `send` of the result is filled in.
OrError<StoppedSend> sendOperands(const Invocation& call);

// As the thread that the user has chosen would send it.
PredictionView viewSend(const Invocation& call, const Runtime& runtime, const Send& send);

// `operand` if it was given. Otherwise the receiver of the send at hand, or `self`, or the first argument.
OrError<std::string> objectOrDefault(const Invocation& call, const std::optional<std::string>& operand);

}  // namespace objc_isa
