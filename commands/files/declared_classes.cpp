#include "commands/files/declared_classes.h"

namespace objc_isa {
namespace {

constexpr std::hash<std::string_view> kHashOf;

}  // namespace

unsigned DeclaredClasses::addClass(std::string_view name, std::string_view superclass) {
  const size_t hash = kHashOf(name);
  const Named* parent = superclass.empty() ? nullptr : classes_.find(kHashOf(superclass));
  // A subclass's header names the first of two such classes, so that one's ivars are kept.
  current_ = classes_.find(hash) != nullptr ? nullptr : &classes_.add(hash, parent != nullptr ? *parent : Named());
  return current_ != nullptr ? 1 : ++repeats_.add(hash, 1);
}

bool DeclaredClasses::addIvar(std::string_view name) {
  constexpr unsigned kMostCompared = 1024;
  if (current_ == nullptr) return true;
  const size_t hash = kHashOf(name);
  const uint32_t bit = 1U << (hash % 32);
  uint32_t index = (current_->ivarBits & bit) != 0 ? current_->lastIvar : 0;
  current_->ivarBits |= bit;
  for (unsigned compared = 0; index != 0 && compared < kMostCompared; ++compared, index = ivars_[index].previous) {
    if (ivars_[index].name == hash) return false;
  }
  ivars_.push_back({hash, std::exchange(current_->lastIvar, static_cast<uint32_t>(ivars_.size()))});
  return true;
}

}  // namespace objc_isa
