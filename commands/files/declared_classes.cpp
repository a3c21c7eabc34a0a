#include "commands/files/declared_classes.h"

#include <algorithm>

namespace objc_isa {

unsigned DeclaredClasses::addClass(std::string_view name, std::string_view superclass) {
  const auto parent = classes_.find(superclass);
  superclasses_.push_back(parent == classes_.end() || superclass.empty() ? 0 : parent->second.first);
  return ++classes_.try_emplace(name, Named{superclasses_.size() - 1}).first->second.count;
}

bool DeclaredClasses::addIvar(std::string_view name) {
  constexpr unsigned kMostAncestors = 256;
  std::vector<size_t>& owners = ivarOwners_[name];
  size_t cls = superclasses_.size() - 1;
  for (unsigned depth = 0; cls != 0 && !owners.empty() && depth < kMostAncestors; ++depth, cls = superclasses_[cls]) {
    if (std::ranges::binary_search(owners, cls)) return false;
  }
  owners.push_back(superclasses_.size() - 1);
  return true;
}

}  // namespace objc_isa
