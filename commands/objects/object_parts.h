// The ivars, contents, associations and weak referrers that `object` shows.
#pragma once

#include "commands/output/reply.h"
#include "runtime-model/objects/object_view.h"

namespace objc_isa {

void writeObjectParts(JsonWriter& json, const ObjectView& view);
void writeObjectParts(TextWriter& text, const ObjectView& view);

}  // namespace objc_isa
