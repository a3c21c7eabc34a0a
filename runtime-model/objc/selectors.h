// From a selector's name to its SEL, which the cache's hash needs. The runtime's own set of
// selectors is not exported, so the SEL is taken from wherever the runtime has stored it.
#pragma once

#include <deque>
#include <unordered_map>

#include "runtime-model/objc/runtime.h"

namespace objc_isa {

struct Selector {
  std::string_view name;
  Address address;             // Nil until some table has given it away.
  bool isPrebuilt = false;     // The shared cache's table gave it.
  bool isNotPrebuilt = false;  // The shared cache's table was asked, and has no such name.
};

class Selectors {
public:
  explicit Selectors(const Runtime& runtime) : runtime_(runtime) {}

  // Asks only what is quick: earlier answers, and the shared cache's table. The result is updated in place.
  Selector& named(std::string_view name) const;
  // Whether `sel` is one of the shared cache's own, which spares reading its name. Being inside the cache
  // is not enough: sel_registerName keeps any constant string that a framework gives it.
  bool isPrebuilt(Address sel) const;
  // From the selector references of every image outside the shared cache. Nil if none has it.
  Address referenced(std::string_view name) const;

private:
  const Runtime& runtime_;
  mutable std::deque<std::string> names_;
  mutable std::unordered_map<std::string_view, Selector> known_;
  mutable std::optional<std::unordered_map<std::string_view, Address>> referenced_;
};

}  // namespace objc_isa
