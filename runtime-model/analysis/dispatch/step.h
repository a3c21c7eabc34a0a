// The one thing that resumes the process.
#pragma once

#include "runtime-model/analysis/dispatch/stopped_send.h"
#include "runtime-model/process/sources/debugger.h"

namespace objc_isa {

struct Arrival {
  enum class Kind : uint8_t {
    Predicted,
    Returned,   // The send came back, so it went somewhere else.
    Elsewhere,  // Another breakpoint, a signal, Ctrl-C or the end of the process came first.
  };

  Kind kind = Kind::Elsewhere;
  std::optional<Address> pc;
};

// Runs until this send reaches `imp`, passing over other sends that reach it first, as from +initialize.
OrError<Arrival> runToMethod(Debugger& debugger, const Abi& abi, const StoppedSend& stopped, Address imp);

}  // namespace objc_isa
