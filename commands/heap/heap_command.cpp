#include "commands/heap/heap_command.h"

namespace objc_isa {

OrError<const Runtime*> runtimeWithHeap(Session& session) {
  const Runtime* runtime = TRY(session.runtime());
  if (!runtime->process().hasRun())
    return Error::notFound("a file that has never run has no heap; open a core instead");
  // On a device the list of regions costs a round trip for each, and malloc's records may make it needless.
  const bool hasRecords = runtime->process().source().info().isRemote && zonesOf(*runtime).areKnown();
  if (hasRecords || !runtime->memo<MemoryMap>().heap.empty()) return runtime;
  if (runtime->process().source().info().isRemote)
    return Error::notFound("this LLDB lists no heap; for a core, run objc-isa in a shell with -t");
  if (const auto& warnings = runtime->process().source().info().warnings; !warnings.empty())
    return Error::notFound("there is no heap to search: {}", warnings.front());
  return Error::notFound("there is no heap to search in {}; save a core with --style modified-memory or full",
                         runtime->process().source().info().description);
}

std::vector<std::string> notesOnCount(const Heap& heap) {
  std::vector<std::string> notes = gapsIn(heap);
  const std::optional<Survey>& survey = heap.survey();
  if (!survey || survey->isExact) return notes;
  const uint64_t kilobytes = (survey->scanned.bytes + 1023) / 1024;
  notes.push_back(fmt::format("this is an estimate{}: {}",
                              kilobytes != 0 ? fmt::format(", from a scan of {} KB for isas", kilobytes) : "",
                              survey->doubt));
  return notes;
}

void writeVerdict(TextWriter& text, std::string_view verdict, const std::optional<std::string>& partial,
                  std::string_view sought, uint64_t found) {
  if (partial && found == 0)
    return text.line(Style::Caution, "Unknown: no {} was found in what could be read: {}", sought, *partial);
  text.line(Style::Strong, "{}{}", withSugar(verdict), partial ? "; only part of the heap could be read" : "");
}

void writeDamage(JsonWriter& json, std::string_view key, const Process& process, const std::vector<Fault>& faults) {
  json.objects(key, faults, [&](const Fault& fault) {
    json.field("address", fault.address);
    json.field("reason", process.explain(fault));
  });
}

}  // namespace objc_isa
