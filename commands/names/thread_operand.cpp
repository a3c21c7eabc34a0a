#include "commands/names/thread_operand.h"

#include "runtime-model/analysis/crash/stopped_thread.h"

namespace objc_isa {

OrError<const Thread*> threadInQuestion(const Invocation& call) {
  const Runtime& runtime = *TRY(call.session.runtime());
  const std::vector<Thread>& threads = runtime.process().threads();
  if (threads.empty()) return Error::badInput("the target has no threads");
  std::optional<size_t> index = call.thread ? *call.thread - 1 : runtime.process().selectedThread();
  if (!index) index = threads.size() > 1 ? crash::crashedThread(runtime).value_or(0) : 0;
  if (*index >= threads.size())
    return Error::badInput("the target has {}, counted from 1", counted(threads.size(), "thread"));
  if (!threads[*index].registerValue("pc"))
    return Error::notFound("the target lacks the registers of thread {}", *index + 1);
  return &threads[*index];
}

}  // namespace objc_isa
