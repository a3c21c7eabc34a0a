#include "commands/framework/command_table.h"
#include "commands/heap/heap_command.h"
#include "commands/pictures/deliver.h"
#include "commands/pictures/heap_graph.h"
#include "runtime-model/analysis/heap/object_graph.h"

namespace objc_isa {
namespace {

struct NamedCycle {
  const GraphCycle* cycle;
  std::vector<HeapLink> edges;
};

void writeCyclesText(TextWriter& text, const std::vector<NamedCycle>& cycles) {
  for (const auto& [cycle, edges] : cycles) {
    Table table;
    addLinkRows(table, edges);
    table.add({edges.size() == cycle->nodes.size() ? "back to the first" : "…"}, Style::Faint);
    const size_t others = cycle->componentSize - cycle->nodes.size();
    table.writeSection(text, counted(cycle->nodes.size(), "object") +
                                 (others == 0 ? "" : fmt::format(", in further cycles with {} more", others)));
  }
}

OrError<Status> runCycles(const Invocation& call) {
  const Runtime& runtime = *TRY(runtimeWithHeap(call.session));
  const bool isPicture = TRY(wantsPicture(call));
  const uint64_t limit = call.arguments.limit();
  const Heap heap(runtime);
  References references(heap);
  const ObjectGraph graph(references, call.arguments["--unmanaged"] ? Unmanaged::Followed : Unmanaged::Ignored);
  const std::vector<GraphCycle> cycles = findCycles(graph.edges(), graph.progress());

  call.reply.noteAll(references.gaps());
  if (graph.ignored() != 0) {
    call.reply.note(
        fmt::format("not followed: {} of unknown ownership, from Swift or code without ARC; see --unmanaged",
                    counted(graph.ignored(), "reference")));
  }
  std::vector<NamedCycle> named;
  for (const GraphCycle& cycle : firstOf(cycles, limit, call.reply, "cycles")) {
    std::vector<HeapLink>& edges = named.emplace_back(NamedCycle{&cycle, {}}).edges;
    for (const NodeId node : firstOf(cycle.nodes, limit, call.reply, "edges of a cycle")) {
      if (edges.size() % 1024 == 0) graph.progress()(node);
      edges.push_back(graph.link(node, cycle.nodes[(edges.size() + 1) % cycle.nodes.size()]));
    }
  }

  if (isPicture) {
    std::vector<HeapLink> drawn;
    for (const NamedCycle& each : named) drawn.insert(drawn.end(), each.edges.begin(), each.edges.end());
    return deliverDot(call, graphOfLinks(runtime, drawn));
  }
  if (!call.reply.isJson()) {
    call.reply.text().line(Style::Strong, "{} among {}", counted(cycles.size(), "retain cycle"),
                           counted(graph.edges().size(), "object"));
    writeCyclesText(call.reply.text(), named);
    return Status::Answered;
  }
  JsonWriter& json = call.reply.json();
  json.count("objects", graph.edges().size());
  json.count("count", cycles.size());
  json.objects("cycles", named, [&](const NamedCycle& each) {
    json.count("length", each.cycle->nodes.size());
    json.count("entangled", each.cycle->componentSize);
    writeLinks(json, "edges", each.edges);
  });
  return Status::Answered;
}

constexpr std::array kCyclesParameters{
    kUnmanagedParameter, Parameter::limit("100"), kDotParameter, kPictureFileParameter, kForceParameter,
};

}  // namespace

const Command kCyclesCommand{"cycles", "Find retain cycles", "cycles", kCyclesParameters, runCycles};

}  // namespace objc_isa
