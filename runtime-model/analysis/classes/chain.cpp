#include "runtime-model/analysis/classes/chain.h"

#include "runtime-model/objc/swift_classes.h"

namespace objc_isa {
namespace {

ChainNode nodeAt(const Runtime& runtime, Address address) {
  return {refTo(runtime, address), ObjcClass::read(runtime, address)};
}

}  // namespace

bool isInstanceOf(const Identity& object, const Chain& chain) {
  return !object.self && !chain.rows.empty() && object.classAddress == chain.rows.front().cls.cls.address;
}

Chain buildChain(const Runtime& runtime, Address cls) {
  Chain chain;
  Verifier verifier(runtime);
  verifier.checkLineage(cls);
  chain.verification = verifier.settledResult();
  for (const Problem& problem : chain.verification.problems)
    chain.brokenLinks.emplace(problem.cls.address, problem.link);

  // The verifier stopped where the links stop making sense.
  while (chain.rows.size() < chain.verification.checked) {
    Chain::Row& row = chain.rows.emplace_back(Chain::Row{nodeAt(runtime, cls), std::nullopt});
    chain.members.insert(cls);
    if (!row.cls.links) return chain;
    if (row.cls.links->isa) row.metaclass = nodeAt(runtime, row.cls.links->isa);
    if (row.metaclass) chain.members.insert(row.cls.links->isa);
    // A class that cannot say its own name may still have a metaclass that can.
    if (row.metaclass && row.metaclass->cls.isMeta && row.cls.cls.name.empty())
      row.cls.cls.name = row.metaclass->cls.name;
    cls = row.cls.links->superclass;
  }
  if (cls) chain.beyond = refTo(runtime, cls);
  const auto last = chain.rows.empty() || cls ? Fault() : Class::read(runtime, chain.rows.back().cls.cls.address);
  if (last && last->awaitsSwift() && !last->isRoot()) chain.awaited = runtime.swiftClasses().superclassOf(*last);
  chain.external = runtime.process().externalAt(cls);
  return chain;
}

}  // namespace objc_isa
