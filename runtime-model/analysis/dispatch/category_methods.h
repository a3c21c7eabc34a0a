// The methods that the images' categories define, read from the categories themselves.
#pragma once

#include <string>
#include <vector>

#include "runtime-model/objc/members.h"

namespace objc_isa {

struct CategoryMethod {
  ClassRef cls;
  bool isClassMethod = false;
  std::string_view selector;
  std::string_view category;
  const Image* image = nullptr;

  // "-[Son(Games) play]"
  std::string name() const;
  // As a note on a send that leaves for the class.
  std::string attachment() const;
};

// Those that the files attach to a class of a library that is not among them.
std::vector<CategoryMethod> categoryMethodsOn(const Runtime& runtime, const ExternalSymbol& cls,
                                              std::string_view selector);

// The winners first. The runtime calls every +load itself, so those are left out.
std::vector<CategoryMethod> categoryMethods(const Runtime& runtime);

// As many as can be read.
std::vector<ListedMethod> methodsIn(const Runtime& runtime, const ListRef& list);

}  // namespace objc_isa
