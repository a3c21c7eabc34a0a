// What links without complaint and bites at run time: methods and classes that are defined twice.
#pragma once

#include "runtime-model/analysis/problem.h"

namespace objc_isa {

struct CategoryMethod {
  ClassRef cls;
  bool isClassMethod = false;
  std::string_view selector;
  std::string_view category;
  const Image* image = nullptr;

  // "-[Son(Games) play]"
  std::string name() const;
};

// Those that the files attach to a class of a library that is not among them.
std::vector<CategoryMethod> categoryMethodsOn(const Runtime& runtime, const ExternalSymbol& cls,
                                              std::string_view selector);

// Clashes among supplied libraries alone are left out.
std::vector<Problem> findClashes(const Runtime& runtime);

}  // namespace objc_isa
