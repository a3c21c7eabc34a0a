// An address's block, as `object` shows it.
#pragma once

#include "commands/output/json_writer.h"
#include "commands/output/text_writer.h"
#include "runtime-model/objects/object_view.h"

namespace objc_isa {

// Also the class that a freed object had. Nothing for nil or a tagged pointer.
void writeAllocation(JsonWriter& json, const ObjectView& view);
// Nothing where there are no records to ask.
void addAllocationRow(Table& table, const ObjectView& view);

}  // namespace objc_isa
