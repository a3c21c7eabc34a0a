#include "commands/files/declared_classes.h"

namespace objc_isa {

unsigned DeclaredClasses::addClass(std::string_view name, std::string_view superclass) {
  const auto parent = classes_.find(superclass);
  const size_t inherited = parent == classes_.end() || superclass.empty() ? 0 : parent->second.lastIvar;
  current_ = &classes_[name];
  // A subclass's header names the first of two such classes, so that one's ivars are kept.
  if (current_->count == 0) current_->lastIvar = inherited;
  return ++current_->count;
}

bool DeclaredClasses::addIvar(std::string_view name) {
  constexpr unsigned kMostCompared = 1024;
  if (current_->count > 1) return true;
  size_t index = current_->lastIvar;
  for (unsigned compared = 0; index != 0 && compared < kMostCompared; ++compared, index = ivars_[index].previous) {
    if (ivars_[index].name == name) return false;
  }
  ivars_.push_back({name, current_->lastIvar});
  current_->lastIvar = ivars_.size() - 1;
  return true;
}

}  // namespace objc_isa
