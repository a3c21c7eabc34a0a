#include "commands/objects/allocation.h"

#include "commands/output/common.h"

namespace objc_isa {
namespace {

std::string_view nameOfState(Allocation::State state) {
  switch (state) {
  case Allocation::State::InUse: return "in-use";
  case Allocation::State::Free: return "free";
  case Allocation::State::NotHeap: return "not-heap";
  case Allocation::State::Unknown: break;
  }
  return "unknown";
}

}  // namespace

void writeAllocation(JsonWriter& json, const ObjectView& view) {
  const Identity& object = view.identity;
  if (object.kind == ObjectKind::Nil || object.kind == ObjectKind::Tagged) return;
  const Allocation& block = object.allocation;
  if (object.kind == ObjectKind::Freed) nameField(json, "former_class", object.cls ? object.cls->ref().name : "");
  json.key("allocation");
  json.object([&] {
    json.field("state", nameOfState(block.state));
    if (block.fault) json.field("reason", view.whyBlockIsUnknown);
    if (block.zone == nullptr) return;
    json.field("start", block.range.start);
    json.count("size", block.range.size);
    nameField(json, "zone", view.zone);
    json.field("allocator", block.zone->allocator());
  });
}

void addAllocationRow(Table& table, const ObjectView& view) {
  const Identity& object = view.identity;
  const Allocation& block = object.allocation;
  if (block.zone != nullptr) {
    table.add(
        {"block", fmt::format("{}, {} at {}  {} ({})", block.state == Allocation::State::InUse ? "in use" : "free",
                              counted(block.range.size, "byte"), block.range.start,
                              view.zone.empty() ? "an unnamed zone" : view.zone, block.zone->allocator())});
  } else if (block.fault && block.fault->address) {
    table.add({"block", "unknown: " + view.whyBlockIsUnknown});
  } else if (block.state == Allocation::State::NotHeap && object.kind == ObjectKind::Instance) {
    table.add({"block", "none: it is not in malloc's memory"});
  }
}

}  // namespace objc_isa
