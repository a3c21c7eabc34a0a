// Who implements a selector: every method of every class and category whose name fits a pattern.
#pragma once

#include "runtime-model/objc/members.h"

namespace objc_isa {

// Each part is a pattern with * and ?, in which case is ignored. An empty one matches all.
struct MethodPattern {
  std::optional<bool> isMeta;
  std::string cls, category, selector;
  std::string whole;  // A selector that was typed in part, which comes first where it is whole.

  // Part of a selector, a pattern for one, or "-[UI* layout*]".
  static OrError<MethodPattern> parse(std::string_view text);
};

struct FoundMethod {
  ClassRef owner;
  std::string_view category;
  std::string_view selector;
  Address imp;
  ListRef list;
  uint32_t index = 0;  // In its list.
  uint32_t order = 0;  // In which it was met.
};

struct ShownMethod : FoundMethod {
  const Image* image = nullptr;  // Of its code.
  bool isOverridden = false;     // By another of the same class.
  std::string swizzle;
};

struct FoundMethods {
  std::vector<ShownMethod> methods;  // By selector, then class, then in the order that the runtime searches.
  size_t count = 0;                  // With those past the limit.
  std::optional<Fault> fault;        // Why there may be more.
};

FoundMethods findMethods(const Runtime& runtime, const MethodPattern& pattern, size_t limit);

}  // namespace objc_isa
