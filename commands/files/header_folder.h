// One file for each interface. A name from the target cannot lead out of the folder.
#pragma once

#include <map>
#include <unordered_map>

#include "runtime-model/analysis/classes/interfaces.h"

namespace objc_isa {

class HeaderFolder {
public:
  // Distinct for each call, even where the file system ignores case.
  std::string nameFor(const Interface& interface);
  // The first name given to such a class or protocol, or empty.
  std::string fileOf(Interface::Kind kind, std::string_view name) const;

private:
  std::unordered_map<std::string, unsigned> uses_;
  std::map<std::pair<Interface::Kind, std::string_view>, std::string> files_;
};

}  // namespace objc_isa
