// Every implementation of a selector along a lineage, from the method lists alone.
#pragma once

#include "runtime-model/objc/lineage.h"
#include "runtime-model/objc/members.h"

namespace objc_isa {

struct Implementation {
  ClassRef owner;
  size_t depth = 0;  // The owner's place in the lineage.
  Method method;
  ListRef list;
};

struct SearchedClass {
  uint32_t lists = 0;
  uint32_t methods = 0;
  // A list that could not be read, ahead of any match in this class.
  std::optional<Fault> fault;
};

struct MethodSearch {
  std::vector<SearchedClass> classes;   // One for each class of the lineage.
  std::vector<Implementation> matches;  // In the order that the runtime would meet them.
  std::vector<size_t> faultyDepths;     // Of the classes that have a fault.
  std::optional<Fault> lineageFault;

  // With `Shadows::Cheap`, `classes` may stop short, once there is a match, at a class that is dear to read.
  enum class Shadows : bool { All, Cheap };
  static MethodSearch run(const Lineage& lineage, Selector& selector, Shadows shadows = Shadows::All);

  // What a search from `depth` would end with: null if nothing answers, a Fault if that cannot be told.
  Result<const Implementation*> winnerFrom(size_t depth = 0) const;
};

// The runtime looks for these in each class alone, and caches forwarding where that class has none.
inline bool isNeverInherited(std::string_view selector) {
  return selector == ".cxx_construct" || selector == ".cxx_destruct";
}

// "-[Son(Games) play]"
std::string methodName(const Runtime& runtime, const Implementation& implementation);

}  // namespace objc_isa
