#pragma once

#include "commands/output/text_writer.h"
#include "runtime-model/analysis/classes/chain.h"

namespace objc_isa {

// The classic picture: instance, classes and metaclasses in columns, isa dashed and superclass solid.
// A broken link has a ✗ where its arrow would be.
void drawChain(TextWriter& text, std::optional<Address> instance, const Chain& chain);

}  // namespace objc_isa
