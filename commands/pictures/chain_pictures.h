// The classic diagram: instance, classes and metaclasses in three columns, with isa dashed, superclass
// solid and broken links red. Each link is drawn to where it really points.
#pragma once

#include "commands/pictures/graph.h"
#include "runtime-model/analysis/classes/chain.h"

namespace objc_isa {

Graph chainGraph(std::optional<Address> instance, const Chain& chain);
std::string chainSvg(std::optional<Address> instance, const Chain& chain, const std::vector<std::string>& notes);

}  // namespace objc_isa
