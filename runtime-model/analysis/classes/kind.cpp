#include "runtime-model/analysis/classes/kind.h"

#include "runtime-model/analysis/dispatch/compiled_imps.h"

namespace objc_isa {
namespace {

// A method further down than the root exists to differ.
bool isOverridden(const Runtime& runtime, const Lineage& lineage, std::string_view selector, KindAnswer& answer) {
  const auto search = MethodSearch::run(lineage, runtime.selectors().named(selector));
  const auto first = search.winnerFrom();
  std::string reason;
  if (!first) {
    // What cannot be read of the root, or of the classes above a missing one, has no note of its own.
    if (search.faultyDepths.empty() || lineage.classes[search.faultyDepths.front()].isRoot()) return false;
    reason = fmt::format("{} may be overridden: {}", selector, runtime.process().explain(first.failure()));
  } else if (*first == nullptr) {
    reason = fmt::format("it has no {} method, so that message is forwarded", selector);
  } else if (const Class& owner = lineage.classes[(*first)->depth];
             owner.ref().name == "NSProxy" && !owner.isMeta() && selector != "class") {
    reason = fmt::format("NSProxy forwards {}", selector);
  } else if (!isRootsOwn(owner, **first, search.matches.size() > 1 ? &search.matches[1] : nullptr)) {
    reason = methodName(runtime, **first) + " overrides the root class's";
  }
  if (!reason.empty()) answer.notes.push_back(reason + "; only running it gives its answer");
  return !reason.empty();
}

void compareLineage(const Runtime& runtime, const Lineage& lineage, Address cls, KindAnswer& answer) {
  for (const Class& each : lineage.classes) {
    answer.compared.push_back(each.ref());
    if (each.address() == cls) {
      answer.isaIsKindOf = true;
      return;
    }
  }
  // The class that could not be read can still be the one asked about.
  const Address next = lineage.classes.empty() ? answer.objectGetClass.value_or(ClassRef{}).address
                                               : lineage.classes.back().superclass();
  if (next && next == cls) {
    answer.compared.push_back(refTo(runtime, next));
    answer.isaIsKindOf = true;
  } else if (lineage.fault) {
    answer.notes.push_back("the superclasses cannot be followed to the root: " +
                           runtime.process().explain(*lineage.fault));
  } else {
    answer.isaIsKindOf = false;
  }
}

}  // namespace

KindAnswer checkKind(const Runtime& runtime, const Identity& object, Address cls) {
  KindAnswer answer;
  if (object.kind == ObjectKind::Nil) {
    answer.isKindOf = answer.isMemberOf = answer.isaIsKindOf = false;
    answer.classMessage = answer.objectGetClass = ClassRef{};
    return answer;
  }
  if (!object.cls && !object.self) {
    answer.notes.push_back(object.reason);
    return answer;
  }

  const Lineage lineage = Lineage::of(runtime, object.classAddress);
  answer.objectGetClass = refTo(runtime, object.classAddress);
  compareLineage(runtime, lineage, cls, answer);

  // An instance compares [self class]. A class object compares its isa, though +class gives itself.
  const bool overridesClass = isOverridden(runtime, lineage, "class", answer);
  if (!overridesClass) answer.classMessage = object.self ? object.self->ref() : answer.objectGetClass;
  if (overridesClass && !object.self) return answer;
  if (!isOverridden(runtime, lineage, "isKindOfClass:", answer)) answer.isKindOf = answer.isaIsKindOf;
  if (!isOverridden(runtime, lineage, "isMemberOfClass:", answer)) answer.isMemberOf = object.classAddress == cls;
  return answer;
}

}  // namespace objc_isa
