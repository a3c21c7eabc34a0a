#include "commands/heap/link_output.h"

#include "commands/output/references.h"

namespace objc_isa {

void writeCycle(JsonWriter& json, const RetainCycle& cycle) {
  json.count("length", cycle.length);
  json.count("entangled", cycle.entangled);
  writeLinks(json, "edges", cycle.edges);
}

void writeCycleField(JsonWriter& json, const std::optional<RetainCycle>& cycle) {
  json.key("cycle");
  cycle ? json.object([&] { writeCycle(json, *cycle); }) : json.value(std::nullopt);
}

Table cycleTable(const RetainCycle& cycle) {
  Table table;
  addLinkRows(table, cycle.edges);
  const size_t others = cycle.entangled - cycle.length;
  const std::string further = others == 0 ? "" : fmt::format("in further cycles with {} more", others);
  table.add({cycle.edges.size() == cycle.length ? "back to the first" : "…", further}, Style::Faint);
  return table;
}

}  // namespace objc_isa
