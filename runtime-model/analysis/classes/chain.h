// The isa and superclass graph above an object, as the classic diagram draws it, with its broken links.
#pragma once

#include <set>

#include "runtime-model/analysis/verify/verify.h"
#include "runtime-model/objc/lineage.h"
#include "runtime-model/objects/identity.h"

namespace objc_isa {

struct ChainNode {
  ClassRef cls;
  Result<ObjcClass> links;

  std::string label() const {
    if (!cls.name.empty()) return cls.label();
    return links ? "(no name)" : "(unreadable)";
  }
};

struct Chain {
  struct Row {
    ChainNode cls;
    std::optional<ChainNode> metaclass;
  };

  std::vector<Row> rows;  // From the object's class up to the root, or to where the links give out.
  // Where the last row's broken superclass link leads: back into the chain, or to no class.
  std::optional<ClassRef> beyond;
  const ExternalSymbol* external = nullptr;  // Set where that is only a class of a library that is not here.
  std::optional<ClassRef> awaited;           // The superclass that Swift will link the last row to, on its first use.
  Verification verification;
  std::set<Address> members;
  std::set<std::pair<Address, Link>> brokenLinks;

  bool has(Address cls) const { return members.contains(cls); }
  bool isBroken(Address cls, Link link) const { return brokenLinks.contains({cls, link}); }
};

Chain buildChain(const Runtime& runtime, Address cls);
// Whether the object stands at the chain's foot, as opposed to being one of its classes.
bool isInstanceOf(const Identity& object, const Chain& chain);

}  // namespace objc_isa
