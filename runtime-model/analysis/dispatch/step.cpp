#include "runtime-model/analysis/dispatch/step.h"

#include "decoder/arch/registers.h"

namespace objc_isa {

OrError<Arrival> runToMethod(Debugger& debugger, const Abi& abi, const StoppedSend& stopped, Address imp) {
  const auto value = [&](std::string_view name) {
    return debugger.registerValue({}, canonicalRegister(abi.variant.cpu, name));
  };
  // A send that the user named, as opposed to the one under way, has no frame to be known by.
  const bool isUnderWay = !stopped.where.empty();
  const uint64_t receiver = stopped.send.receiver.word;
  std::vector<Address> stops{imp};
  if (stopped.returnAddress) stops.push_back(stopped.returnAddress);

  while (!debugger.isInterrupted()) {
    if (const std::string problem = debugger.runTo(stops); !problem.empty())
      return Error::badInput("cannot run to {}: {}", imp, problem);
    const auto word = debugger.state().process == DebuggerState::Process::Stopped ? value("pc") : std::nullopt;
    if (!word) return Arrival{};
    const Address pc = abi.strip(*word);
    const uint64_t stack = value("sp").value_or(0);
    if (pc == imp) {
      const bool hasReceiver = receiver == 0 || value(fmt::format("arg{}", stopped.receiverArgument)) == receiver;
      if (hasReceiver && (!isUnderWay || stack == stopped.stackAtEntry)) return Arrival{Arrival::Kind::Predicted, pc};
    } else if (pc != stopped.returnAddress) {
      return Arrival{Arrival::Kind::Elsewhere, pc};
    } else if (stack >= stopped.stackAtEntry) {
      return Arrival{Arrival::Kind::Returned, pc};
    }
  }
  return Arrival{Arrival::Kind::Elsewhere, abi.strip(value("pc").value_or(0))};
}

}  // namespace objc_isa
