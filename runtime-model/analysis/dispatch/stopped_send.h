// The send that a thread is about to make: at a call to a messenger, in a stub on the way, or inside it.
#pragma once

#include "runtime-model/analysis/dispatch/dispatch.h"

namespace objc_isa {

// By LLDB's names, arg1 and pc included.
using RegisterReader = std::function<std::optional<uint64_t>(std::string_view name)>;

struct StoppedSend {
  Send send;
  Address selector;
  std::string where;  // "at a call to objc_msgSend"
  // What tells this send's arrival in a method from any other's.
  Address returnAddress;
  uint64_t stackAtEntry = 0;
  unsigned receiverArgument = 1;  // 2 where the first is a struct to return.
};

// NotFound if the thread is anywhere else.
OrError<StoppedSend> findStoppedSend(const Runtime& runtime, const RegisterReader& registers);

}  // namespace objc_isa
