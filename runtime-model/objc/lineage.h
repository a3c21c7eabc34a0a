#pragma once

#include <unordered_map>
#include <vector>

#include "runtime-model/objc/class.h"

namespace objc_isa {

// For work that is done for every class, which would otherwise grow as the square of a hierarchy's depth.
constexpr size_t kDeepestInheritance = 128;

// A class and its superclasses, as far as they can be read. A metaclass's ends in the root class.
struct Lineage {
  std::vector<Class> classes;
  std::optional<Fault> fault;  // Why it stops short of a root.
  bool isCycle = false;

  static Lineage of(const Class& cls, size_t limit = SIZE_MAX);
  static Lineage of(const Runtime& runtime, Address cls);

  std::optional<size_t> indexOf(Address cls) const;
};

// Says which classes are an ancestor or below it, walking each link once however many are asked about.
class Descent {
public:
  explicit Descent(const Runtime& runtime, Address ancestor = {}) : runtime_(runtime), known_{{Address(), false}} {
    known_.emplace(ancestor, true);
  }

  // All must be added before the first question.
  void addAncestor(Address cls) { known_[cls] = true; }
  bool includes(Address cls);
  // Where walks ended short of a root, so that their answer was only a guess.
  const std::vector<Fault>& gaps() const { return gaps_; }

private:
  const Runtime& runtime_;
  std::unordered_map<Address, bool> known_;
  std::vector<Fault> gaps_;
};

// For a metaclass, the class that has it, if any does. A class is returned as it is.
Address nonMetaClass(const Runtime& runtime, Address cls);

}  // namespace objc_isa
