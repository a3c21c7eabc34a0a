#pragma once

#include "commands/output/reply.h"
#include "runtime-model/analysis/verify/layout_findings.h"

namespace objc_isa {

void writeFindings(JsonWriter& json, const std::vector<Finding>& findings);
void writeFindings(TextWriter& text, const std::vector<Finding>& findings);

}  // namespace objc_isa
