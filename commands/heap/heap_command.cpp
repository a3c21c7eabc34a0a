#include "commands/heap/heap_command.h"

#include "runtime-model/objects/memory_map.h"

namespace objc_isa {

OrError<const Runtime*> runtimeWithHeap(Session& session) {
  const Runtime* runtime = TRY(session.runtime());
  if (!runtime->process().hasRun())
    return Error::notFound("a file that has never run has no heap; open a core instead");
  if (!runtime->memo<MemoryMap>().heap.empty()) return runtime;
  if (runtime->process().source().info().isRemote)
    return Error::notFound("this LLDB lists no heap; for a core, run objc-isa in a shell with -t");
  if (const auto& warnings = runtime->process().source().info().warnings; !warnings.empty())
    return Error::notFound("there is no heap to search: {}", warnings.front());
  return Error::notFound("there is no heap to search in {}; save a core with --style modified-memory or full",
                         runtime->process().source().info().description);
}

}  // namespace objc_isa
